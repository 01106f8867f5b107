package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
)

// Stop is returned by a visitor to end a read without error. The commit that
// it was given counts as read.
var Stop = errors.New("stop reading") //nolint:revive,staticcheck // Like fs.SkipAll, it is a signal and not a failure.

// Cursor is a reader's place in the journal. It stays valid across
// connections. The zero value is the beginning.
type Cursor struct {
	// after is the stream's number for the last message read.
	after uint64
	// stored is when the server stored that message, or zero for a cursor from [End].
	stored time.Time
}

// Valid reports whether the journal is still the one that the cursor has read
// from, and has not been replaced or cut short. In doubt it says no.
func (c Cursor) Valid(ctx context.Context, conn *nats.Conn, factory protocol.Subjects) bool {
	stream, err := find(ctx, conn, factory)
	return err == nil && c.check(ctx, stream) == nil
}

// check fails unless the stream holds the last message that the cursor has read, and has lost none.
func (c Cursor) check(ctx context.Context, stream jetstream.Stream) error {
	last, err := stream.GetMsg(ctx, c.after)
	if state := stream.CachedInfo().State; err == nil && (state.Msgs != state.LastSeq || !last.Time.Equal(c.stored)) {
		return errors.New("the journal has changed")
	}
	return err
}

// End returns a cursor behind all that is in the journal now.
func End(ctx context.Context, conn *nats.Conn, factory protocol.Subjects) (Cursor, error) {
	stream, err := find(ctx, conn, factory)
	if err != nil {
		return Cursor{}, unlessAbsent(err)
	}
	return Cursor{after: stream.CachedInfo().State.LastSeq}, nil
}

// Read calls visit with the events of each commit behind the cursor, and moves it on.
func (c *Cursor) Read(ctx context.Context, conn *nats.Conn, factory protocol.Subjects, visit func([]beads.Event) error) error {
	stream, err := find(ctx, conn, factory)
	if err != nil {
		return unlessAbsent(err)
	}
	return read(ctx, stream, c, false, visit)
}

// Follow is Read, but waits for new commits until it is stopped.
func (c *Cursor) Follow(ctx context.Context, conn *nats.Conn, factory protocol.Subjects, visit func([]beads.Event) error) error {
	stream, err := find(ctx, conn, factory)
	if err != nil {
		return err
	}
	return read(ctx, stream, c, true, visit)
}

// unlessAbsent has a journal that no Router has made yet read as empty.
func unlessAbsent(err error) error {
	if cluster.Absent(err) {
		return nil
	}
	return err
}

// Behind reports whether there is more to read up to end.
func (c Cursor) Behind(end Cursor) bool { return c.after < end.after }

func find(ctx context.Context, conn *nats.Conn, factory protocol.Subjects) (jetstream.Stream, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	return js.Stream(ctx, streamName(factory))
}

const (
	// readAhead bounds the messages in flight to a reader; so many of the largest fit the 64 MiB that a
	// server buffers. A limit in bytes would bring status messages, which the client's buffer has no room for.
	readAhead = 64
	// patience is how long a message that the stream claims to hold may take to come.
	patience = 20 * time.Second
	// answerTime is how long a question about the stream may take, or a reader's server stay silent.
	answerTime = 3 * time.Second
)

func read(ctx context.Context, stream jetstream.Stream, c *Cursor, follow bool, visit func([]beads.Event) error) error {
	info := stream.CachedInfo().State
	if !follow && (c.after >= info.LastSeq || info.Msgs == 0) {
		return nil
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       c.after + 1,
		InactiveThreshold: time.Minute,
		MaxResetAttempts:  1,
	})
	if err != nil {
		return fmt.Errorf("read the journal: %w", err)
	}
	pull, replicated := []jetstream.PullMessagesOpt{jetstream.PullMaxMessages(readAhead)}, stream.CachedInfo().Config.Replicas > 1
	if replicated {
		pull = append(pull, jetstream.PullHeartbeat(answerTime/2))
	}
	messages, err := consumer.Messages(pull...)
	if err != nil {
		return fmt.Errorf("read the journal: %w", err)
	}
	defer func() {
		messages.Stop()
		// A server that still has a reader dawdles when it shuts down. If this
		// fails, the consumer expires by itself.
		if info := consumer.CachedInfo(); info != nil {
			ctx, cancel := context.WithTimeout(ctx, answerTime/3)
			defer cancel()
			_ = stream.DeleteConsumer(ctx, info.Name)
		}
	}()

	var joiner protocol.Joiner
	for more := true; more; {
		msg, at, err := next(ctx, messages, follow)
		if err != nil {
			return err
		}
		// With nothing pending, a single store has lost the rest, but a replica is only behind.
		more = follow || at.Sequence.Stream < info.LastSeq && (at.NumPending > 0 || replicated)
		data, whole := joiner.Add(msg.Headers(), msg.Data())
		if !whole {
			continue
		}
		events, err := decode(data)
		if err != nil {
			return err
		}
		c.after, c.stored = at.Sequence.Stream, at.Timestamp
		if err := visit(events); errors.Is(err, Stop) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func next(ctx context.Context, messages jetstream.MessagesContext, follow bool) (jetstream.Msg, *jetstream.MsgMetadata, error) {
	if !follow {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	msg, err := messages.Next(jetstream.NextContext(ctx))
	if err != nil {
		return nil, nil, fmt.Errorf("read the journal: %w", err)
	}
	at, err := msg.Metadata()
	return msg, at, err
}
