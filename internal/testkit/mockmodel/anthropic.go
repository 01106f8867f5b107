package mockmodel

import (
	"encoding/json"
	"fmt"
)

func (r reply) anthropic() (object, []string) {
	message := func(content []object, stop any, output int) object {
		return object{
			"id": fmt.Sprint("msg_", r.id), "type": "message", "role": "assistant", "model": r.model,
			"content": content, "stop_reason": stop, "stop_sequence": nil,
			"usage": object{
				"input_tokens": r.usage.Input - r.usage.Cached, "cache_read_input_tokens": r.usage.Cached,
				"cache_creation_input_tokens": 0, "output_tokens": output,
			},
		}
	}
	content, stop := []object{}, "end_turn"
	events := []string{event("message_start", object{"message": message(content, nil, 1)})}
	block := func(whole, start object, deltas []object) {
		index := len(content)
		content = append(content, whole)
		events = append(events, event("content_block_start", object{"index": index, "content_block": start}))
		for _, delta := range deltas {
			events = append(events, event("content_block_delta", object{"index": index, "delta": delta}))
		}
		events = append(events, event("content_block_stop", object{"index": index}))
	}
	deltas := func(kind, field, text string) []object {
		parts := halves(text)
		return []object{{"type": kind, field: parts[0]}, {"type": kind, field: parts[1]}}
	}

	if r.thinking != "" {
		block(
			object{"type": "thinking", "thinking": r.thinking, "signature": Signature},
			object{"type": "thinking", "thinking": "", "signature": ""},
			append(deltas("thinking_delta", "thinking", r.thinking), object{"type": "signature_delta", "signature": Signature}),
		)
	}
	if r.text != "" {
		block(object{"type": "text", "text": r.text}, object{"type": "text", "text": ""}, deltas("text_delta", "text", r.text))
	}
	for _, c := range r.calls {
		use := func(input any) object {
			return object{"type": "tool_use", "id": "toolu_" + c.id, "name": c.name, "input": input}
		}
		var input any = c.args
		if json.Valid([]byte(c.args)) {
			input = json.RawMessage(c.args)
		}
		block(use(input), use(object{}), deltas("input_json_delta", "partial_json", c.args))
		stop = "tool_use"
	}
	return message(content, stop, r.usage.Output), append(events,
		event("message_delta", object{"delta": object{"stop_reason": stop, "stop_sequence": nil}, "usage": object{"output_tokens": r.usage.Output}}),
		event("message_stop", object{}),
	)
}
