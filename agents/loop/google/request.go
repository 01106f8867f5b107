package google

import (
	"encoding/json"

	"google.golang.org/genai"

	"github.com/ralphfactory/ralph-factory/agents/loop"
)

func (m *model) config(request loop.Request) *genai.GenerateContentConfig {
	config := &genai.GenerateContentConfig{MaxOutputTokens: m.maxTokens}
	if request.System != "" {
		config.SystemInstruction = genai.NewContentFromText(request.System, genai.RoleUser)
	}
	var offers []*genai.FunctionDeclaration
	for _, tool := range request.Tools {
		offers = append(offers, &genai.FunctionDeclaration{Name: tool.Name, Description: tool.Description, ParametersJsonSchema: tool.Schema})
	}
	if len(offers) > 0 {
		config.Tools = []*genai.Tool{{FunctionDeclarations: offers}}
	}
	return config
}

func contents(messages []loop.Message) (all []*genai.Content) {
	var before []*genai.Part
	for _, m := range messages {
		if m.Role == loop.Assistant {
			before = modelParts(m)
			all = append(all, genai.NewContentFromParts(before, genai.RoleModel))
		} else {
			all = append(all, genai.NewContentFromParts(userParts(m, before), genai.RoleUser))
		}
	}
	return all
}

// modelParts are sent back as they came, since the API requires their signatures.
func modelParts(m loop.Message) (parts []*genai.Part) {
	if json.Unmarshal(m.Native, &parts) == nil {
		return parts
	}
	if m.Text != "" {
		parts = append(parts, genai.NewPartFromText(m.Text))
	}
	for _, call := range m.Calls {
		var args map[string]any
		_ = json.Unmarshal([]byte(call.Args), &args) // A request's are objects.
		parts = append(parts, genai.NewPartFromFunctionCall(call.Tool, args))
	}
	return parts
}

// userParts answers the calls among the parts before. An answer has an id only
// if the API gave its call one.
func userParts(m loop.Message, before []*genai.Part) (parts []*genai.Part) {
	outputs := m.Outputs
	for _, part := range before {
		if part.FunctionCall == nil || len(outputs) == 0 {
			continue
		}
		field := "output"
		if outputs[0].Failed {
			field = "error"
		}
		parts = append(parts, &genai.Part{FunctionResponse: &genai.FunctionResponse{
			ID: part.FunctionCall.ID, Name: part.FunctionCall.Name, Response: map[string]any{field: outputs[0].Text},
		}})
		outputs = outputs[1:]
	}
	for _, file := range m.Files {
		parts = append(parts, genai.NewPartFromBytes(file.Data, file.MIMEType))
	}
	if m.Text != "" {
		parts = append(parts, genai.NewPartFromText(m.Text))
	}
	return parts
}
