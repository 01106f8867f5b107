package loop

import (
	"fmt"
	"strings"

	"github.com/ralphfactory/ralph-factory/meter"
)

const (
	// framingTokens allows for the markup around a message, a call or a tool.
	framingTokens = 20
	// fileTokens is about what an image or a page costs. What a longer PDF adds
	// is learnt from the provider's count.
	fileTokens = 1600
	// bytesPerToken undoes [meter.EstimateTokens].
	bytesPerToken = 3
)

func requestTokens(r Request) int {
	tokens := meter.EstimateTokens(r.System)
	for _, tool := range r.Tools {
		tokens += framingTokens + meter.EstimateTokens(tool.Name+tool.Description+string(tool.Schema))
	}
	for _, m := range r.Messages {
		tokens += messageTokens(m)
	}
	return tokens
}

func messageTokens(m Message) int {
	tokens := meter.EstimateTokens(m.Text) + fileTokens*len(m.Files)
	for _, call := range m.Calls {
		tokens += framingTokens + meter.EstimateTokens(call.Tool) + meter.EstimateTokens(call.Args)
	}
	for _, output := range m.Outputs {
		tokens += framingTokens + meter.EstimateTokens(output.Text)
	}
	// Native may contain thinking, with or without a copy of the rest.
	return framingTokens + max(tokens, len(m.Native)/bytesPerToken)
}

// clip fits text into so many tokens by leaving out its middle.
func clip(text string, tokens int) string {
	if meter.EstimateTokens(text) <= tokens {
		return text
	}
	gap := func(bytes int) string { return fmt.Sprintf("\n[… %d bytes left out …]\n", bytes) }
	room := tokens*bytesPerToken - len(gap(len(text)))
	if room <= 0 {
		return ""
	}
	head, tail := text[:room/2], text[len(text)-room/2:]
	return strings.ToValidUTF8(head, "") + gap(len(text)-len(head)-len(tail)) + strings.ToValidUTF8(tail, "")
}
