package template

import "testing"

func TestFill(t *testing.T) {
	values := map[string]string{"inputs.a": "{{inputs.b}} $1", "inputs.b": "B", "steps.4.10.output": "out"}
	got := Fill("{{inputs.a}}, {{ inputs.b }}, {{steps.4.10.output}}, {{.Go}}, {{other.x}}, {{task}}", values)
	if want := "{{inputs.b}} $1, B, out, {{.Go}}, {{other.x}}, {{task}}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStepIDsMayHoldDots(t *testing.T) {
	if id, property, ok := Field("steps.4.10.output").Step(); !ok || id != "4.10" || property != "output" {
		t.Errorf("got %q, %q, %v", id, property, ok)
	}
}
