package protocol

import (
	"bytes"
	"slices"
	"testing"

	"github.com/nats-io/nats.go"
)

func join(parts []*nats.Msg) (wholes [][]byte) {
	var j Joiner
	for _, part := range parts {
		if whole, ok := j.Add(part.Header, part.Data); ok {
			wholes = append(wholes, whole)
		}
	}
	return wholes
}

func TestSplitAndJoin(t *testing.T) {
	x, y := bytes.Repeat([]byte("x"), 2*partSize+1), bytes.Repeat([]byte("y"), partSize+1)
	xs, ys := Split("s", "x", x), Split("s", "y", y)
	tests := map[string]struct {
		parts []*nats.Msg
		want  [][]byte
	}{
		"small":                      {Split("s", "z", []byte("z")), [][]byte{[]byte("z")}},
		"two senders at once":        {[]*nats.Msg{xs[0], ys[0], xs[1], ys[1], xs[2]}, [][]byte{y, x}},
		"a part missing":             {[]*nats.Msg{xs[0], xs[2]}, nil},
		"cut short, then sent again": {append(xs[:2:2], xs...), [][]byte{x}},
	}
	for name, tt := range tests {
		if got := join(tt.parts); !slices.EqualFunc(got, tt.want, bytes.Equal) {
			t.Errorf("%s: got %d wholes, want %d, or they differ", name, len(got), len(tt.want))
		}
	}
}
