package protocol

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

// The first release acts on any of these keys at the top of a message, in any case of letters.
const releasedKeys = `By Submit Adopt Release Leave Answer Pause Cancel View
	Worker Slots Jobs Offer Job Usage Result Skip Epoch Start Stop OverBudget Confirm
	ID Mode Root Home Workflow Source Step`

func TestFirstReleaseFindsNothingInAnEnvelope(t *testing.T) {
	data, _ := json.Marshal(envelope[any]{Version, Request{Cancel: &Cancel{}}})
	var top map[string]any
	if err := json.Unmarshal(data, &top); err != nil {
		t.Fatal(err)
	}
	for key := range top {
		if slices.Contains(strings.Fields(strings.ToLower(releasedKeys)), strings.ToLower(key)) {
			t.Errorf("it would read %q in %s", key, data)
		}
	}
}

func TestOpen(t *testing.T) {
	const start = `{"Start":{"ID":{"Number":7},"Step":{"id":"a"}}}`
	for name, c := range map[string]struct {
		data, refusal string
		job           bool
	}{
		"this version":      {`{"v":2,"message":` + start + `}`, "", true},
		"the first release": {start, "the running factory is of an older release (protocol 1) than the worker", false},
		"a later version":   {`{"v":3,"message":` + start + `}`, "upgrade the worker", false},
		"a later key":       {`{"v":2,"message":` + strings.Replace(start, `"id"`, `"audit":1,"id"`, 1) + `}`, `"audit"); upgrade the worker`, true},
	} {
		order, err := Open[Order]([]byte(c.data), Router, Worker)
		if refused := errors.Is(err, ErrVersion); refused != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v", name, err)
		}
		if named := order.Start != nil && order.Start.ID.Number == 7; named != c.job {
			t.Errorf("%s: got %+v", name, order)
		}
	}
}

func TestDecodeTellsALaterKeyFromDamage(t *testing.T) {
	for data, want := range map[string]string{
		`{"Pipeline":"p"}`:           "",
		`{"Pipeline":"p","Later":1}`: "later",
		`{"Pipeline":1}`:             "damaged",
		`{"Later":1,"Pipel`:          "damaged",
		`{"Pipeline":"p"}{}`:         "damaged",
		``:                           "damaged",
	} {
		got := ""
		if err := Decode([]byte(data), new(Pause)); errors.Is(err, ErrUnknownKey) {
			got = "later"
		} else if err != nil {
			got = "damaged"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", data, got, want)
		}
	}
}
