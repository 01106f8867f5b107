package openai

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/agents/loop/internal/wire"
	"github.com/ralphfactory/ralph-factory/meter"
)

type responsesModel struct {
	service   responses.ResponseService
	name      string
	maxTokens int64
}

func newResponses(e loop.Endpoint) *responsesModel {
	return &responsesModel{responses.NewResponseService(options(e)...), e.Model, int64(e.MaxOutputTokens)}
}

func (m *responsesModel) Name() string { return m.name }

func (m *responsesModel) Generate(ctx context.Context, request loop.Request) (loop.Reply, error) {
	stream := m.service.NewStreaming(ctx, m.params(request))
	defer stream.Close() //nolint:errcheck // It was only read.

	var items []responses.ResponseOutputItemUnion
	for stream.Next() {
		event, text := stream.Current(), ""
		switch event.Type {
		case "response.output_text.delta":
			text = event.Delta
		case "response.output_item.done":
			items = append(items, event.Item)
		case "response.completed", "response.incomplete":
			return responsesReply(event.Response, items)
		case "response.failed":
			return loop.Reply{Usage: responsesUsage(event.Response.Usage)}, wire.Streamed(event.Response.Error.RawJSON())
		case "error":
			return loop.Reply{}, wire.Streamed(event.RawJSON())
		}
		request.Progress(text)
	}
	return loop.Reply{}, broken(ctx, stream.Err())
}

// params keeps nothing at the provider, so reasoning comes encrypted and is sent back.
func (m *responsesModel) params(request loop.Request) responses.ResponseNewParams {
	p := responses.ResponseNewParams{
		Model: m.name, Store: param.NewOpt(false),
		Include: []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
	}
	if request.System != "" {
		p.Instructions = param.NewOpt(request.System)
	}
	if m.maxTokens > 0 {
		p.MaxOutputTokens = param.NewOpt(m.maxTokens)
	}
	for _, tool := range request.Tools {
		// Strict tools could have no optional arguments.
		offer := responses.FunctionToolParam{Name: tool.Name, Description: param.NewOpt(tool.Description), Strict: param.NewOpt(false)}
		offer.SetExtraFields(map[string]any{"parameters": tool.Schema})
		p.Tools = append(p.Tools, responses.ToolUnionParam{OfFunction: &offer})
	}
	for _, message := range request.Messages {
		items := userItems
		if message.Role == loop.Assistant {
			items = assistantItems
		}
		p.Input.OfInputItemList = append(p.Input.OfInputItemList, items(message)...)
	}
	return p
}

func userItems(m loop.Message) (items []responses.ResponseInputItemUnionParam) {
	for _, output := range m.Outputs {
		item := responses.ResponseInputItemParamOfFunctionCallOutput(output.Text)
		item.OfFunctionCallOutput.CallID = param.NewOpt(output.CallID)
		items = append(items, item)
	}
	var content responses.ResponseInputMessageContentListParam
	for _, file := range m.Files {
		var part responses.ResponseInputContentUnionParam
		if data := param.NewOpt(dataURL(file)); strings.HasPrefix(file.MIMEType, "image/") {
			part.OfInputImage = &responses.ResponseInputImageParam{ImageURL: data, Detail: responses.ResponseInputImageDetailAuto}
		} else {
			part.OfInputFile = &responses.ResponseInputFileParam{FileData: data, Filename: param.NewOpt(file.Name)}
		}
		content = append(content, part)
	}
	if m.Text != "" {
		content = append(content, responses.ResponseInputContentUnionParam{OfInputText: &responses.ResponseInputTextParam{Text: m.Text}})
	}
	if len(content) > 0 {
		items = append(items, responses.ResponseInputItemParamOfMessage(content, responses.EasyInputMessageRoleUser))
	}
	return items
}

func assistantItems(m loop.Message) (items []responses.ResponseInputItemUnionParam) {
	var native []json.RawMessage
	if json.Unmarshal(m.Native, &native) == nil {
		for _, item := range native {
			items = append(items, param.Override[responses.ResponseInputItemUnionParam](item))
		}
		return items
	}
	if m.Text != "" {
		items = append(items, responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRoleAssistant))
	}
	for _, call := range m.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(call.Args, call.ID, call.Tool))
	}
	return items
}

func responsesReply(response responses.Response, items []responses.ResponseOutputItemUnion) (loop.Reply, error) {
	r := loop.Reply{Usage: responsesUsage(response.Usage)}
	if len(response.Output) > 0 {
		items = response.Output // Some gateways leave it empty.
	}
	var native []json.RawMessage
	var texts, thoughts []string
	for _, item := range items {
		native = append(native, json.RawMessage(item.RawJSON()))
		switch item.Type {
		case "reasoning":
			for _, part := range item.Summary {
				thoughts = append(thoughts, part.Text)
			}
		case "message":
			for _, part := range item.Content {
				texts = append(texts, part.Text+part.Refusal)
			}
		case "function_call":
			r.Calls = append(r.Calls, loop.Call{ID: item.CallID, Tool: item.Name, Args: item.Arguments.OfString})
		}
	}
	r.Text, r.Thinking = strings.Join(texts, "\n\n"), strings.Join(thoughts, "\n\n")

	var err error
	switch reason := response.IncompleteDetails.Reason; reason {
	case "":
		r.Native, err = json.Marshal(native)
	case "max_output_tokens":
		r.Problem = wire.Truncated // Its unfinished items cannot be sent back as they are.
	default:
		err = wire.Declined(reason)
	}
	return r, err
}

func responsesUsage(u responses.ResponseUsage) meter.Usage {
	return meter.Usage{
		InputTokens: u.InputTokens, OutputTokens: u.OutputTokens,
		CacheReadTokens: u.InputTokensDetails.CachedTokens, CacheWriteTokens: u.InputTokensDetails.CacheWriteTokens,
	}
}
