package factory

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t *testing.T, dir string) *Factory {
	t.Helper()
	f, err := Open(t.Context(), Options{Dir: dir, StateDir: "state", Env: testkit.Env(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := f.Close(context.WithoutCancel(t.Context())); err != nil {
			t.Error(err)
		}
	})
	return f
}

func submit(t *testing.T, workflow string) (*Factory, error) {
	t.Helper()
	dir := t.TempDir()
	testkit.Write(t, filepath.Join(dir, "w.yaml"), workflow)
	f := open(t, dir)
	_, err := f.Submit(t.Context(), Submission{Workflows: []string{"w.yaml"}})
	return f, err
}

func TestInvalidWorkflowGivesPositions(t *testing.T) {
	_, err := submit(t, "stepz: []")
	if problems, ok := errors.AsType[workflows.Errors](err); !ok || problems[0].Line != 1 || !errors.Is(err, ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestAnsweringFromOnEvent(t *testing.T) {
	f, err := submit(t, "steps: [{id: a, approve: ok}, {id: b, run: 'true'}]")
	if err != nil {
		t.Fatal(err)
	}
	var seen uint64
	pipelines, err := f.Follow(t.Context(), FollowOptions{Wait: true, OnEvent: func(e Event) {
		if seen++; e.Seq != seen {
			t.Errorf("event %d came in place %d", e.Seq, seen)
		}
		if e.Type == beads.ApprovalAsked {
			if _, err := f.Answer(t.Context(), Answer{Ask: e.Ask, Action: beads.Approve}); err != nil {
				t.Error(err)
			}
		}
	}})
	if err != nil || pipelines[0].State != beads.PipelineIsCompleted {
		t.Errorf("got %+v, %v", pipelines, err)
	}
}

func TestOneOfManyAnswersWins(t *testing.T) {
	f, err := submit(t, "steps: {id: a, approve: ok}")
	if err == nil {
		_, err = f.Follow(t.Context(), FollowOptions{})
	}
	if err := errors.Join(err, f.Close(t.Context())); err != nil {
		t.Fatal(err)
	}
	results := make([]error, 8)
	var answering sync.WaitGroup
	for i := range results {
		other := open(t, f.opts.Dir)
		answering.Go(func() { _, results[i] = other.Answer(t.Context(), Answer{Ask: "w", Action: beads.Approve}) })
	}
	answering.Wait()
	won := 0
	for _, err := range results {
		if err == nil {
			won++
		} else if !errors.Is(err, ErrAnswered) {
			t.Error(err)
		}
	}
	if won != 1 {
		t.Errorf("%d answers won", won)
	}
}

func TestAReaderHoldsUpNoPipeline(t *testing.T) {
	host, err := submit(t, "steps: {id: a, run: 'true'}")
	if err != nil {
		t.Fatal(err)
	}
	// The process that hosts the Router is in the middle of a view for as long as another runs a whole pipeline.
	pipelines, err := site.Read(t.Context(), host.site.Client, func(site.View) ([]Pipeline, error) {
		other := open(t, host.opts.Dir)
		if _, err := other.Submit(t.Context(), Submission{Workflows: []string{"w.yaml"}}); err != nil {
			return nil, err
		}
		return other.Follow(t.Context(), FollowOptions{})
	})
	if err != nil || pipelines[0].State != beads.PipelineIsCompleted {
		t.Errorf("got %+v, %v", pipelines, err)
	}
}
