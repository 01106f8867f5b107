package meter

// listPrices are the providers' standard rates, without long-context or batch tiers.
var listPrices = Prices{
	"claude-haiku-4-5":  {1, 5, 0.1, 1.25},
	"claude-opus-4-1":   {15, 75, 1.5, 18.75},
	"claude-opus-4-5":   {5, 25, 0.5, 6.25},
	"claude-sonnet-4-5": {3, 15, 0.3, 3.75},

	"gemini-2.5-flash": {0.3, 2.5, 0.03, 0},
	"gemini-2.5-pro":   {1.25, 10, 0.125, 0},

	"gpt-5":      {1.25, 10, 0.125, 0},
	"gpt-5-mini": {0.25, 2, 0.025, 0},
}
