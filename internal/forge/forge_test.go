package forge

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestDefuse(t *testing.T) {
	for said, want := range map[string]string{
		"Fix 3 bugs & a prefix #1, a < b":                  "Fix 3 bugs & a prefix #1, a < b",
		"Fixes #7, CLOSED: acme/shop#8":                    "Fixes issue #7, CLOSED issue: acme/shop#8",
		"**Resolves** GH-7 and _fix_\n#8":                  "**Resolves issue** GH-7 and _fix issue_\n#8",
		"closes https://example.com/a/b/issues/7":          "closes issue https://example.com/a/b/issues/7",
		"fixed [it](https://example.com/a/b/issues/7)":     "fixed issue [it](https://example.com/a/b/issues/7)",
		"@ann, @acme/team, &#64;bo, &commat;cy":            "@•ann, @•acme/team, &•#64;bo, &•commat;cy",
		"<!-- ralph-factory:status --> <img src=x> ![](y)": "<•!-- ralph-factory:status --> <•img src=x> !•[](y)",
	} {
		if got := strings.ReplaceAll(Defuse(said), joiner, "•"); got != want {
			t.Errorf("%q gives %q, want %q", said, got, want)
		}
	}
}

func TestPatientlyWaitsLongerEachTimeAndAsLongAsItIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down, refused := errors.New("down"), errors.New("refused")
		answers := []error{&Outage{Cause: down}, &Outage{Cause: down}, &Outage{down, time.Now().Add(603 * time.Second)}, &Outage{down, time.Now().Add(99 * time.Hour)}, refused}
		var waits []time.Duration
		err := Patiently(t.Context(), func(_ error, wait time.Duration) { waits = append(waits, wait) }, func() error { return answers[len(waits)] })
		if diff := cmp.Diff([]time.Duration{time.Second, 2 * time.Second, 10 * time.Minute, time.Hour}, waits); diff != "" || !errors.Is(err, refused) {
			t.Error(err, diff)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := Patiently(ctx, func(error, time.Duration) {}, func() error { return answers[0] }); !errors.Is(err, down) || IsOutage(err) {
			t.Errorf("when time is up: %v", err)
		}
	})
}

func TestOnlyGitsOwnWordsMakeAPushAnOutage(t *testing.T) {
	for output, want := range map[string]bool{
		"fatal: unable to access 'https://example.com/a/b/': Could not resolve host: example.com":       true,
		"fatal: unable to access 'https://example.com/a/b/': The requested URL returned error: 503":     true,
		"ssh: connect to host example.com port 22: Connection timed out\nfatal: Could not read":         true,
		"fatal: unable to access 'https://example.com/a/b/': The requested URL returned error: 403":     false,
		"--- FAIL: TestRateLimit: connection refused\nerror: failed to push some refs to 'example.com'": false,
	} {
		if got := IsOutage(PushOutage(output)); got != want {
			t.Errorf("%q: %v, want %v", output, got, want)
		}
	}
}

func TestFindRemotes(t *testing.T) {
	const (
		upstream = "remote.upstream.url=https://example.com/acme/shop.git "
		origin   = "remote.origin.url=git@example.com:me/shop.git "
	)
	for config, want := range map[string]string{
		"":                                       "origin origin ",
		upstream + "branch.main.remote=upstream": "upstream upstream ",
		upstream + origin + "branch.main.remote=upstream remote.pushDefault=origin":                                 "upstream origin me",
		upstream + origin + "branch.main.remote=upstream remote.pushDefault=upstream branch.main.pushRemote=origin": "upstream origin me",
		upstream + origin + "branch.main.remote=origin":                                                             "upstream origin me",
		upstream + "branch.main.remote=upstream remote.upstream.pushurl=ssh://git@example.com:22/me/shop":           "upstream upstream me",
		upstream + "branch.main.remote=upstream remote.upstream.pushurl=git@example.com:ACME/shop":                  "upstream upstream ",
		origin + "branch.main.remote=.": "origin origin ", // The repository has been renamed.
	} {
		g := git.Git{Dir: t.TempDir(), Env: testkit.Env(t)}
		err := g.Run(t.Context(), "init", "--quiet")
		for entry := range strings.FieldsSeq(config) {
			key, value, _ := strings.Cut(entry, "=")
			err = errors.Join(err, g.Run(t.Context(), "config", key, value))
		}
		r, findErr := FindRemotes(t.Context(), g, "https://example.com/acme/shop", "main")
		if got := r.Base + " " + r.Push + " " + r.Owner; got != want || errors.Join(err, findErr) != nil {
			t.Errorf("%s: %q, want %q; %v", config, got, want, errors.Join(err, findErr))
		}
	}
}
