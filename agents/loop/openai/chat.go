package openai

import (
	"context"
	"encoding/json"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"github.com/ralphfactory/ralph-factory/agents/loop"
)

type chatModel struct {
	service   sdk.ChatCompletionService
	name      string
	maxTokens int64
}

func newChat(e loop.Endpoint) *chatModel {
	return &chatModel{sdk.NewChatCompletionService(options(e)...), e.Model, int64(e.MaxOutputTokens)}
}

func (m *chatModel) Name() string { return m.name }

func (m *chatModel) Generate(ctx context.Context, request loop.Request) (loop.Reply, error) {
	stream := m.service.NewStreaming(ctx, m.params(request))
	defer stream.Close() //nolint:errcheck // It was only read.

	c := completion{extras: extras{}}
	for stream.Next() {
		request.Progress(c.add(stream.Current()))
	}
	if stream.Err() != nil || c.finish == "" {
		return loop.Reply{Usage: c.usage}, broken(ctx, stream.Err())
	}
	return c.reply()
}

func (m *chatModel) params(request loop.Request) sdk.ChatCompletionNewParams {
	p := sdk.ChatCompletionNewParams{Model: m.name, StreamOptions: sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)}}
	if m.maxTokens > 0 {
		p.MaxTokens = sdk.Int(m.maxTokens) // Few servers but OpenAI's know its newer name.
	}
	for _, tool := range request.Tools {
		offer := shared.FunctionDefinitionParam{Name: tool.Name, Description: sdk.String(tool.Description)}
		offer.SetExtraFields(map[string]any{"parameters": tool.Schema})
		p.Tools = append(p.Tools, sdk.ChatCompletionFunctionTool(offer))
	}
	if request.System != "" {
		p.Messages = append(p.Messages, sdk.SystemMessage(request.System))
	}
	for _, message := range request.Messages {
		if message.Role == loop.Assistant {
			p.Messages = append(p.Messages, assistantMessage(message))
		} else {
			p.Messages = append(p.Messages, userMessages(message)...)
		}
	}
	return p
}

func userMessages(m loop.Message) (messages []sdk.ChatCompletionMessageParamUnion) {
	for _, output := range m.Outputs {
		messages = append(messages, sdk.ToolMessage(output.Text, output.CallID))
	}
	var parts []sdk.ChatCompletionContentPartUnionParam
	for _, file := range m.Files {
		if strings.HasPrefix(file.MIMEType, "image/") {
			parts = append(parts, sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: dataURL(file)}))
		} else {
			parts = append(parts, sdk.FileContentPart(sdk.ChatCompletionContentPartFileFileParam{FileData: sdk.String(dataURL(file)), Filename: sdk.String(file.Name)}))
		}
	}
	switch {
	case len(parts) > 0:
		return append(messages, sdk.UserMessage(append(parts, sdk.TextContentPart(m.Text))))
	case m.Text != "":
		return append(messages, sdk.UserMessage(m.Text)) // Not every server takes parts.
	default:
		return messages
	}
}

func assistantMessage(m loop.Message) sdk.ChatCompletionMessageParamUnion {
	message := sdk.AssistantMessage(m.Text)
	var own native
	_ = json.Unmarshal(m.Native, &own) // A message that the loop has made up has none.
	message.OfAssistant.SetExtraFields(own.Message)
	for i, call := range m.Calls {
		sent := &sdk.ChatCompletionMessageFunctionToolCallParam{
			ID: call.ID, Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Tool, Arguments: call.Args},
		}
		if i < len(own.Calls) {
			sent.SetExtraFields(own.Calls[i])
		}
		message.OfAssistant.ToolCalls = append(message.OfAssistant.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: sent})
	}
	return message
}
