package loop

import (
	"context"
	"encoding/json"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Model is a language model behind some provider's API.
type Model interface {
	// Name is what its price is looked up by.
	Name() string
	// Generate makes one attempt at a reply, and returns soon after ctx ends. A
	// provider's failure is an [*Error]; the reply's Usage counts even then.
	Generate(ctx context.Context, request Request) (Reply, error)
}

// Endpoint says which model a provider's package is to call, and how.
type Endpoint struct {
	Model string
	// BaseURL means what it does to the provider's SDK. The default is the
	// provider's usual variable, and then its own address.
	BaseURL string
	// APIKey's default is the provider's usual variable. It may be missing
	// where the address is not the provider's own.
	APIKey string
	// Getenv reads those variables. The default is [os.Getenv].
	Getenv func(name string) string
	// MaxOutputTokens caps one reply. The default is the provider's own cap, or 32,000
	// for Anthropic, which has none.
	MaxOutputTokens int
}

// Request is a conversation for a model to carry on.
type Request struct {
	System string
	// Messages alternate, and both begin and end with a message from the user.
	Messages []Message
	Tools    []Tool
	// Progress is to be called on Generate's goroutine with each piece of the
	// reply that arrives: its text, or "" for any other piece. It is never nil.
	Progress func(text string)
}

// Role is who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one side's turn in a conversation.
type Message struct {
	Role Role
	// Outputs answer the Calls of the message before, in their order. They come before Text.
	Outputs []Output
	Text    string
	Files   []File
	// Calls in a request have ids, and arguments that are JSON objects.
	Calls []Call

	// Native is whatever the Model wants back with its own message, such as signed thinking.
	Native json.RawMessage
	// Displaced reports that what came before this message has since been summarised.
	Displaced bool
}

// File is an image or a PDF for the model to see.
type File struct {
	Name, MIMEType string
	Data           []byte
}

// Call is a model's use of a tool.
type Call struct {
	ID, Tool string
	// Args is as the model wrote it, so it may not be JSON.
	Args string
}

// Output is what came of a [Call].
type Output struct {
	CallID, Tool string
	// Text is never empty.
	Text   string
	Failed bool
}

// Reply is a model's turn.
type Reply struct {
	Text, Thinking string
	// Calls need no ids: a call without an id is given one.
	Calls  []Call
	Native json.RawMessage
	// Problem, if set, is told to the model, which then gets another turn. It is
	// for a reply that was cut at the output limit, or that the provider could not read.
	Problem string
	// Usage is estimated if it is zero. Its cost is filled in if the price is known.
	Usage meter.Usage
}

// Error is a provider's failure, in the ladder's terms.
type Error struct {
	Type    escalation.Type
	Message string
	// Reset is when a limit ends, or zero if that was not stated.
	Reset time.Time
}

func (e *Error) Error() string { return e.Message }
