package anthropic

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/ralphfactory/ralph-factory/agents/loop"
)

func (m *model) params(request loop.Request) sdk.MessageNewParams {
	p := sdk.MessageNewParams{Model: m.name, MaxTokens: m.maxTokens}
	if request.System != "" {
		p.System = []sdk.TextBlockParam{{Text: request.System}}
	}
	for _, tool := range request.Tools {
		offer := sdk.ToolParam{Name: tool.Name, InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Schema)}
		if tool.Description != "" {
			offer.Description = sdk.String(tool.Description)
		}
		p.Tools = append(p.Tools, sdk.ToolUnionParam{OfTool: &offer})
	}

	var marks []*sdk.CacheControlEphemeralParam
	for _, message := range request.Messages {
		if message.Role == loop.Assistant {
			p.Messages = append(p.Messages, sdk.NewAssistantMessage(assistantBlocks(message)...))
			continue
		}
		blocks := userBlocks(message)
		p.Messages = append(p.Messages, sdk.NewUserMessage(blocks...))
		marks = append(marks, blocks[len(blocks)-1].GetCacheControl())
	}

	// Cache up to the end of this request, and read from the end of the last. The
	// system prompt's mark outlasts a summary. Writing to the cache costs extra,
	// so a request without tools, which is seldom carried on, has no marks.
	marks = marks[max(0, len(marks)-2):]
	if len(p.System) > 0 {
		marks = append(marks, &p.System[0].CacheControl)
	}
	if len(p.Tools) > 0 {
		for _, mark := range marks {
			*mark = sdk.NewCacheControlEphemeralParam()
		}
	}
	return p
}

func userBlocks(m loop.Message) (blocks []sdk.ContentBlockParamUnion) {
	for _, output := range m.Outputs {
		blocks = append(blocks, sdk.NewToolResultBlock(output.CallID, output.Text, output.Failed))
	}
	for _, file := range m.Files {
		data := base64.StdEncoding.EncodeToString(file.Data)
		if strings.HasPrefix(file.MIMEType, "image/") {
			blocks = append(blocks, sdk.NewImageBlockBase64(file.MIMEType, data))
		} else {
			blocks = append(blocks, sdk.NewDocumentBlock(sdk.Base64PDFSourceParam{Data: data}))
		}
	}
	if m.Text != "" || len(blocks) == 0 {
		blocks = append(blocks, sdk.NewTextBlock(m.Text))
	}
	return blocks
}

// assistantBlocks sends thinking back as it came, unless what came before it has
// changed: its signature covers that too, and the API would refuse the request.
func assistantBlocks(m loop.Message) (blocks []sdk.ContentBlockParamUnion) {
	var native []json.RawMessage
	if !m.Displaced && json.Unmarshal(m.Native, &native) == nil {
		for _, block := range native {
			blocks = append(blocks, param.Override[sdk.ContentBlockParamUnion](block))
		}
		return blocks
	}
	if m.Text != "" {
		blocks = append(blocks, sdk.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		blocks = append(blocks, sdk.NewToolUseBlock(call.ID, json.RawMessage(call.Args), call.Tool))
	}
	return blocks
}
