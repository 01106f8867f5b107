package mockmodel

import (
	"fmt"
	"maps"
	"time"
)

// with returns a copy of base with some fields set.
func with(base, fields object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, fields)
	return merged
}

func (r reply) responses() (object, []string) {
	var events []string
	send := func(name string, fields object) {
		events = append(events, event("response."+name, with(fields, object{"sequence_number": len(events)})))
	}
	output := []object{}
	// item sends an item without its content, then what stream sends, then all of it.
	item := func(empty, content object, stream func(at object)) {
		at := object{"output_index": len(output)}
		output = append(output, with(empty, content))
		send("output_item.added", with(at, object{"item": empty}))
		stream(with(at, object{"item_id": empty["id"]}))
		send("output_item.done", with(at, object{"item": with(empty, content)}))
	}
	deltas := func(name string, at object, text string) {
		for _, half := range halves(text) {
			send(name+".delta", with(at, object{"delta": half}))
		}
	}

	response := object{"id": fmt.Sprint("resp_", r.id), "object": "response", "created_at": time.Now().Unix(), "model": r.model}
	send("created", object{"response": with(response, object{"status": "in_progress", "output": output})})
	if r.thinking != "" {
		part := object{"type": "summary_text", "text": r.thinking}
		item(
			object{"type": "reasoning", "id": fmt.Sprint("rs_", r.id), "summary": []object{}},
			object{"summary": []object{part}, "encrypted_content": Signature},
			func(at object) {
				at["summary_index"] = 0
				send("reasoning_summary_part.added", with(at, object{"part": with(part, object{"text": ""})}))
				deltas("reasoning_summary_text", at, r.thinking)
				send("reasoning_summary_part.done", with(at, object{"part": part}))
			},
		)
	}
	if r.text != "" {
		item(
			object{"type": "message", "id": fmt.Sprint("msg_", r.id), "role": "assistant", "status": "in_progress", "content": []object{}},
			object{"status": "completed", "content": []object{{"type": "output_text", "text": r.text, "annotations": []object{}}}},
			func(at object) { deltas("output_text", with(at, object{"content_index": 0}), r.text) },
		)
	}
	for _, c := range r.calls {
		kind, field := "function_call", "arguments"
		if c.script {
			kind, field = "custom_tool_call", "input"
		}
		empty := object{"type": kind, "id": "fc_" + c.id, "call_id": "call_" + c.id, "name": c.name, "status": "in_progress", field: ""}
		if c.namespace != "" {
			empty["namespace"] = c.namespace
		}
		item(empty, object{"status": "completed", field: c.args}, func(at object) { deltas(kind+"_"+field, at, c.args) })
	}

	response = with(response, object{"status": "completed", "output": output, "usage": object{
		"input_tokens": r.usage.Input, "input_tokens_details": object{"cached_tokens": r.usage.Cached},
		"output_tokens": r.usage.Output, "output_tokens_details": object{"reasoning_tokens": 0},
		"total_tokens": r.usage.Input + r.usage.Output,
	}})
	send("completed", object{"response": response})
	return response, events
}

func (r reply) chat() (object, []string) {
	head := object{"id": fmt.Sprint("chatcmpl-", r.id), "object": "chat.completion.chunk", "created": time.Now().Unix(), "model": r.model}
	var events []string
	send := func(delta object, finish any) {
		events = append(events, data(with(head, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})))
	}
	message, finish := object{"role": "assistant", "content": nil}, "stop"
	say := func(field, text string) {
		if text == "" {
			return
		}
		message[field] = text
		for _, half := range halves(text) {
			send(object{field: half}, nil)
		}
	}

	send(object{"role": "assistant"}, nil)
	say("reasoning_content", r.thinking) // As DeepSeek and xAI name it; OpenAI's own models show none.
	say("content", r.text)
	var calls []object
	for i, c := range r.calls {
		call := func(args string) object {
			return object{"id": "call_" + c.id, "type": "function", "function": object{"name": c.name, "arguments": args}}
		}
		send(object{"tool_calls": []object{with(call(""), object{"index": i})}}, nil)
		for _, half := range halves(c.args) {
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}}, nil)
		}
		calls = append(calls, call(c.args))
		message["tool_calls"], finish = calls, "tool_calls"
	}
	send(object{}, finish)

	usage := object{
		"prompt_tokens": r.usage.Input, "prompt_tokens_details": object{"cached_tokens": r.usage.Cached},
		"completion_tokens": r.usage.Output, "total_tokens": r.usage.Input + r.usage.Output,
	}
	whole := with(head, object{
		"object": "chat.completion", "usage": usage,
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
	})
	return whole, append(events, data(with(head, object{"choices": []object{}, "usage": usage}))+"data: [DONE]\n\n")
}
