package router

import (
	"errors"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

func withSlots(t *testing.T, slots int) *bench {
	b := newBench(t)
	b.hello(protocol.Hello{Worker: "w", Slots: slots})
	return b
}

func TestWidePipelineDoesNotCrowdOutANarrowOne(t *testing.T) {
	b := withSlots(t, 3)
	b.add("wide", step("a"), step("b"), step("c"), step("d"))
	b.add("narrow", step("x"), step("y", "x"))
	b.expectOrders("wide/a narrow/x wide/b")
	b.end("narrow/x", beads.Result{})
	b.expectOrders("narrow/y")
}

func TestBackoffHoldsNoSlotAndSurvivesARestart(t *testing.T) {
	b := withSlots(t, 1)
	b.add("p", step("a"), step("b"))
	b.expectOrders("p/a")
	b.end("p/a", failure(escalation.Error))
	b.expectOrders("p/b")
	b.end("p/b", beads.Result{})
	b.expectOrders("")

	b.restart()
	b.hello(protocol.Hello{Worker: "w", Slots: 1})
	b.expectOrders("")
	at, _ := b.nextAlarm()
	if wait := at.Sub(b.now); wait != time.Second {
		t.Fatalf("the alarm is in %v", wait)
	}
	b.now = at
	b.wake()
	b.expectOrders("p/a")
}

func TestPauseLetsStartedStepsRetry(t *testing.T) {
	b := withSlots(t, 8)
	b.add("p", step("stuck"), step("flaky"), step("next", "flaky"))
	b.expectOrders("p/stuck p/flaky")
	b.end("p/stuck", failure(escalation.AgentBug))
	b.end("p/flaky", failure(escalation.Timeout))
	b.expectOrders("p/flaky")
	b.end("p/flaky", beads.Result{})
	b.expectOrders("")

	skip := protocol.Answer{Pipeline: "p", Ask: "p-1", Answer: beads.Answer{Action: beads.Skip, Token: "first"}}
	for range 2 { // The same answer sent twice is one answer.
		if _, err := b.answer(skip); err != nil {
			t.Fatal(err)
		}
	}
	b.expectOrders("p/next")
	skip.Answer.Token = "second"
	if _, err := b.answer(skip); !errors.Is(err, protocol.ErrAnswered) {
		t.Errorf("a second answer: %v", err)
	}
}

func TestHelloMakesUpForLostOrders(t *testing.T) {
	b := withSlots(t, 8)
	b.add("p", step("a"), step("b"))
	b.expectOrders("p/a p/b")
	b.restart()
	holds := protocol.Hello{Worker: "w", Slots: 8, Jobs: []protocol.JobID{{Pipeline: "p", Step: "a", Number: 1}}}
	b.hello(holds)
	b.expectOrders("p/b")

	if err := b.cancel("p", "me"); err != nil {
		t.Fatal(err)
	}
	b.expectOrders("stop:p/a stop:p/b")
	b.hello(holds)
	b.expectOrders("stop:p/a stop:p/b")
}

func TestOrphansGoWithTheNextJob(t *testing.T) {
	b := withSlots(t, 1)
	b.add("p", step("a"))
	b.expectOrders("p/a")
	b.lose("w")
	b.hello(protocol.Hello{Worker: "next", Slots: 1})
	if _, err := b.adopt(protocol.Adopt{Worker: "next"}, "me"); err != nil {
		t.Fatal(err)
	}
	if job := b.commit().orders[0].Start; len(job.Orphans) != 1 || job.Orphans[0] != 1 || job.Try != 1 {
		t.Errorf("orphans %v, try %d", job.Orphans, job.Try)
	}
}
