package factory_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
)

const workflow = `
defaults: {backoff: 10ms}
steps:
  - id: greet
    run: |
      grep -qs please "$RALPH_DIAGNOSTICS_FILE" || { echo 'what is the magic word?'; exit 1; }
`

// A step fails the same way twice, so the factory asks. A note gets it going again.
func Example() {
	if err := run(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// hello is paused
	// greet asks (same_error): exit status 1
	// what is the magic word?
	// hello is completed
}

func run(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.WriteFile(filepath.Join(dir, "hello.yaml"), []byte(workflow), 0o600); err != nil {
		return err
	}

	f, err := factory.Open(ctx, factory.Options{Dir: dir, StateDir: "state", Env: []string{"PATH=/usr/bin:/bin"}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close(ctx)) }()
	if _, err := f.Submit(ctx, factory.Submission{Workflows: []string{"hello.yaml"}}); err != nil {
		return err
	}

	for {
		pipelines, err := f.Follow(ctx, factory.FollowOptions{})
		if err != nil {
			return err
		}
		fmt.Println(pipelines[0].Name, "is", pipelines[0].State)

		asks, err := f.Asks(ctx)
		if err != nil || len(asks) == 0 {
			return err
		}
		fmt.Printf("%s asks (%s): %s\n", asks[0].Step, asks[0].Reason, asks[0].Text)
		if _, err := f.Answer(ctx, factory.Answer{Ask: asks[0].ID, Action: beads.Retry, Note: "please"}); err != nil {
			return err
		}
	}
}
