package mockmodel

import (
	"encoding/json"
	"fmt"
)

func (r reply) gemini() (object, []string) {
	message := func(parts []object, finish string) object {
		candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
		m := object{"candidates": []object{candidate}, "modelVersion": r.model, "responseId": fmt.Sprint("resp_", r.id)}
		if finish != "" {
			candidate["finishReason"] = finish
			m["usageMetadata"] = object{
				"promptTokenCount": r.usage.Input, "cachedContentTokenCount": r.usage.Cached,
				"candidatesTokenCount": r.usage.Output, "totalTokenCount": r.usage.Input + r.usage.Output,
			}
		}
		return m
	}
	parts, finish := []object{}, "STOP"
	var events []string
	add := func(whole object, pieces ...object) {
		parts = append(parts, whole)
		for _, piece := range pieces {
			events = append(events, data(message([]object{piece}, "")))
		}
	}

	if r.thinking != "" {
		thought := object{"text": r.thinking, "thought": true}
		add(thought, thought)
	}
	if r.text != "" {
		text := halves(r.text)
		add(object{"text": r.text}, object{"text": text[0]}, object{"text": text[1]})
	}
	for i, c := range r.calls {
		// Gemini parses arguments itself, and reports that it could not.
		var args object
		if json.Unmarshal([]byte(c.args), &args) != nil {
			finish = "MALFORMED_FUNCTION_CALL"
			continue
		}
		part := object{"functionCall": object{"name": c.name, "args": args}}
		if i == 0 && r.thinking != "" {
			part["thoughtSignature"] = Signature
		}
		add(part, part)
	}
	return message(parts, finish), append(events, data(message([]object{{"text": ""}}, finish)))
}
