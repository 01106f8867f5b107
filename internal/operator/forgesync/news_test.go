package forgesync

import (
	"fmt"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

func TestBlame(t *testing.T) {
	const absent = forge.Outcome("")
	check := func(outcome forge.Outcome) []forge.Check {
		if outcome == absent {
			return []forge.Check{{Name: "another", Outcome: forge.Failed}}
		}
		return []forge.Check{{Name: "test", Outcome: outcome}}
	}
	for _, c := range []struct {
		own, before, tip forge.Outcome
		want             string
	}{
		{forge.Failed, forge.Passed, forge.Passed, "broken 1, mended false, settled true"},
		{forge.Failed, absent, absent, "broken 1, mended false, settled true"},
		{forge.Failed, forge.Passed, forge.Pending, "broken 1, mended false, settled true"},
		{forge.Failed, forge.Pending, forge.Pending, "broken 0, mended false, settled false"},
		{forge.Failed, forge.Passed, forge.Failed, "broken 0, mended false, settled true"},
		{forge.Failed, forge.Failed, forge.Pending, "broken 0, mended false, settled true"},
		{forge.Failed, forge.Failed, forge.Passed, "broken 0, mended true, settled true"},
		{forge.Void, forge.Passed, forge.Passed, "broken 0, mended false, settled true"},
	} {
		broken, mended, settled := blame(check(c.own), check(c.before), check(c.tip))
		if got := fmt.Sprintf("broken %d, mended %v, settled %v", len(broken), mended, settled); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
