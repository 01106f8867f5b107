package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// world is a factory's state, its store and a receiver, in a bubble's time.
type world struct {
	t *testing.T

	mu       sync.Mutex
	board    Board
	value    []byte
	revision uint64
	// refuse says whether the receiver fails a message, and storeDown that the store fails all.
	refuse    func(Message) bool
	storeDown bool
	tries     int
	got       []string
	senders   int
	// skipped is time that has passed without being polled through.
	skipped atomic.Int64
}

func (w *world) now() time.Time { return time.Now().Add(time.Duration(w.skipped.Load())) }

func inWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		test(&world{t: t, board: Board{Busy: true}, refuse: func(Message) bool { return false }})
	})
}

func (w *world) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) Load(context.Context, string) (value []byte, revision uint64, _ error) {
	w.change(func() { value, revision = w.value, w.revision })
	return value, revision, nil
}

func (w *world) Save(_ context.Context, _ string, value []byte, revision uint64) (err error) {
	w.change(func() {
		switch {
		case w.storeDown:
			err = errors.New("down")
		case revision != w.revision:
			err = ErrChanged
		default:
			w.value, w.revision = value, revision+1
		}
	})
	return err
}

func (w *world) send(_ context.Context, m Message) (err error) {
	time.Sleep(100 * time.Millisecond)
	w.change(func() {
		w.tries++
		if w.refuse(m) {
			err = errors.New("refused")
		} else {
			w.got = append(w.got, fmt.Sprintf("%s x%d r%d", m.Event+m.Fingerprint, m.Count, m.Reminder))
		}
	})
	return err
}

// start runs a notifier, and returns the function that has it leave.
func (w *world) start(on ...string) (leave func()) {
	if len(on) == 0 {
		on = []string{"aborted", "ask", "completed"}
	}
	w.senders++
	n := New(Options{
		Receivers: []workflows.Notify{{Command: "c", On: on, Remind: time.Hour, Reminders: 2}},
		Board: func(context.Context, uint64) (board Board, _ error) {
			w.change(func() { board = w.board })
			return board, nil
		},
		Store: w, Open: func(workflows.Notify) (Send, error) { return w.send, nil }, Clock: Clock{w.now, time.After}, Poll: 250 * time.Millisecond,
		ID: fmt.Sprint(w.senders), Alive: func(string) bool { return true }, Origin: Origin{Handoff: func(string) string { return "" }},
	})
	n.Enrol(w.t.Context())
	closing := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { n.Run(w.t.Context(), closing) })
	return func() { close(closing); running.Wait() }
}

func (w *world) ask(fingerprint string) {
	w.change(func() {
		w.board.Seq++
		ask := Ask{ID: fmt.Sprint(w.board.Seq), Seq: w.board.Seq, Opened: w.now()}
		causes := slices.Clone(w.board.Causes)
		i := slices.IndexFunc(causes, func(c Cause) bool { return c.Key == fingerprint })
		if i < 0 {
			i, causes = len(causes), append(causes, Cause{Key: fingerprint, Ask: fold.Ask{ID: ask.ID, Fingerprint: fingerprint}})
		}
		causes[i].Asks, w.board.Causes = append(causes[i].Asks, ask), causes
	})
}

func (w *world) answerAll() { w.change(func() { w.board.Causes = nil }) }

func (w *world) end(state beads.PipelineState) {
	w.change(func() {
		w.board.Seq++
		w.board.Ends = append(w.board.Ends, End{Seq: w.board.Seq, Time: w.now(), State: state})
	})
}

// expect lets time pass, and checks what has arrived since the last call.
func (w *world) expect(after time.Duration, want ...string) {
	w.t.Helper()
	for ; after > time.Minute; after -= time.Minute {
		time.Sleep(time.Second)
		w.skipped.Add(int64(time.Minute - time.Second))
	}
	time.Sleep(after)
	var got []string
	w.change(func() { got, w.got = w.got, nil })
	if !slices.Equal(got, want) {
		w.t.Errorf("got %q, want %q", got, want)
	}
}

func TestOneCauseIsOneMessageFromAnyNumberOfSenders(t *testing.T) {
	inWorld(t, func(w *world) {
		defer w.start()()
		defer w.start()()
		defer w.start()()
		for range 40 {
			w.ask("A")
			time.Sleep(200 * time.Millisecond)
		}
		w.ask("B")
		w.expect(5*time.Second, "askA x40 r0", "askB x1 r0")

		w.ask("A") // A straggler is told of later, if nobody has answered by then.
		w.expect(regroup / 2)
		w.expect(regroup, "askA x41 r0")

		w.answerAll()
		w.ask("A") // The retry has failed too.
		w.expect(5*time.Second, "askA x1 r0")
	})
}

func TestALaterRunDoesNotLeaveWithoutAWord(t *testing.T) {
	inWorld(t, func(w *world) {
		w.ask("A")
		w.start()()
		w.ask("A")
		w.start()()
		w.expect(time.Second, "askA x1 r0")
		w.board.Causes[0].Started = w.now()
		leave := w.start()
		w.expect(time.Minute)
		leave()
		w.expect(0, "askA x2 r0")
	})
}

func TestSteadyNewsIsNotHeldForEver(t *testing.T) {
	inWorld(t, func(w *world) {
		defer w.start()()
		for range 22 {
			w.end(beads.PipelineIsCompleted)
			time.Sleep(990 * time.Millisecond)
		}
		w.expect(time.Minute, "completed x21 r0", "completed x1 r0")
	})
}

func TestRemindersAreBoundedAcrossRestartsAndEndWithTheAnswer(t *testing.T) {
	inWorld(t, func(w *world) {
		leave := w.start()
		w.ask("A")
		w.expect(63*time.Minute, "askA x1 r0", "askA x1 r1")
		leave()
		defer w.start()()
		w.expect(3*time.Hour, "askA x1 r2")
		w.ask("B")
		w.expect(time.Minute, "askB x1 r0")
		w.answerAll()
		w.expect(2 * time.Hour)
	})
}

func TestWhatIsOwedOutlivesItsSender(t *testing.T) {
	inWorld(t, func(w *world) {
		w.end(beads.PipelineIsCompleted) // This one is from before the receiver's time.
		w.refuse = func(Message) bool { return true }
		leave := w.start()
		w.ask("A")
		w.end(beads.PipelineIsAborted)
		began := time.Now()
		leave()
		if w.tries != lastTries || time.Since(began) > 5*time.Second {
			t.Errorf("left after %d tries and %v", w.tries, time.Since(began))
		}
		w.answerAll()
		w.ask("B")
		w.refuse = func(Message) bool { return false }
		w.start()()
		w.start()()
		w.expect(0, "aborted x1 r0", "askB x1 r0")
	})
}

func TestARefusedMessageHoldsUpNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		w.refuse = func(m Message) bool { return m.Fingerprint == "A" }
		defer w.start("ask")()
		w.ask("A")
		w.ask("B")
		w.end(beads.PipelineIsCompleted)
		w.expect(3*time.Second, "askB x1 r0")
		w.expect(5*time.Hour, "askB x1 r1", "askB x1 r2")
		w.answerAll()
		if w.tries != maxTries+3 {
			t.Errorf("%d tries", w.tries)
		}
	})
}

func TestADeliveryIsNotRepeatedWhileTheStoreIsDown(t *testing.T) {
	inWorld(t, func(w *world) {
		w.refuse = func(Message) bool { w.storeDown = true; return false }
		defer w.start()()
		w.ask("A")
		w.expect(time.Minute, "askA x1 r0")
		w.change(func() { w.storeDown = false })
		w.expect(time.Minute)
	})
}
