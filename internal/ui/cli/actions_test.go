package cli

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
)

func TestARowBecomesACommand(t *testing.T) {
	t.Setenv("RALPH_NATS_URL", "")
	note := action.Param{Name: "note", Usage: "say `TEXT`"}
	squash := action.Param{Name: "squash", Kind: action.Switch, Usage: "squash"}
	one := action.Action{Name: "poke", On: action.Pipeline, Params: []action.Param{{Name: "step", Kind: action.Step}, note}}
	several := action.Action{Name: "poke", On: action.Pipeline, Several: true, Params: []action.Param{squash}}
	for _, c := range []struct {
		row             action.Action
		args, use, fail string
		want            action.Request
	}{
		{row: one, args: "p build --note hi", use: "poke PIPELINE [STEP]", want: action.Request{Subjects: []string{"p"}, Texts: map[string]string{"step": "build", "note": "hi"}}},
		{row: one, args: "p", use: "poke PIPELINE [STEP]", want: action.Request{Subjects: []string{"p"}, Texts: map[string]string{"note": ""}}},
		{row: one, args: "", use: "poke PIPELINE [STEP]", fail: "too few arguments"},
		{row: one, args: "p build more", use: "poke PIPELINE [STEP]", fail: `unexpected argument "more"`},
		{row: several, args: "p q --squash", use: "poke [PIPELINE...]", want: action.Request{Subjects: []string{"p", "q"}, Switches: map[string]bool{"squash": true}}},
	} {
		var got action.Request
		c.row.Do = func(_ context.Context, _ *factory.Factory, r action.Request) (action.Result, error) {
			got = r
			return action.Result{}, nil
		}
		var out strings.Builder
		cmd := newAction(&app{Streams: Streams{Out: &out, Err: &out}, dir: t.TempDir(), state: t.TempDir()}, c.row)
		cmd.SilenceErrors, cmd.SilenceUsage = true, true
		cmd.SetArgs(append([]string{}, strings.Fields(c.args)...))
		err := cmd.ExecuteContext(t.Context())
		if (err == nil) != (c.fail == "") || err != nil && !strings.Contains(err.Error(), c.fail) || cmd.Use != c.use {
			t.Errorf("%q: %q gave %v", c.args, cmd.Use, err)
		}
		if diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(got, "Command")); diff != "" {
			t.Errorf("%q: %s", c.args, diff)
		}
	}
}

func TestAProblemInAResultGoesToStderrAndFails(t *testing.T) {
	var out, problems strings.Builder
	a := &app{Streams: Streams{Out: &out, Err: &problems}}
	err := a.printResult(action.Result{Lines: []action.Line{{Text: "bad", Problem: true}, {Text: "good"}}}, false)
	if !errors.Is(err, exitStatus(exitFailed)) || out.String() != "good\n" || problems.String() != "bad\n" {
		t.Errorf("got %v, %q and %q", err, &out, &problems)
	}
}
