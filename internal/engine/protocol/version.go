package protocol

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// Two processes work together only if they speak the same Version, and neither
// drops a key that the other has sent:
//
//   - Every request, hello, progress, completion, order and check travels in an
//     envelope ([Tell], [Call]), and is read by [Open]. Version 1 had no
//     envelope, and finds nothing in one that it could act on.
//   - A reply keeps its bare shape, so that any release can show a refusal. Its
//     version is in a header ([Respond]), which [Call] checks.

// Version is the protocol that this release speaks. Raise it when a message's
// meaning changes. A new key needs no new version, since [Open] refuses unknown keys.
const Version = 2

// firstVersion is what a message without a version speaks.
const firstVersion = 1

// versionHeader carries the version of a reply.
const versionHeader = "Ralph-Version"

// ErrVersion is the ground of a [Refusal] between processes of different releases.
var ErrVersion = errors.New("of another release")

// Party is one side of an exchange, as a message to the operator names it.
type Party string

// The parties.
const (
	Command Party = "this command"
	Router  Party = "the running factory"
	Worker  Party = "the worker"
)

// upgrade tells the operator how to bring the party up to date.
func (p Party) upgrade() string {
	switch p {
	case Router:
		return "upgrade it: stop the factory serve or factory run that is running, and start it again with the newer release"
	case Worker:
		return "upgrade the worker, and start it again"
	default:
		return "upgrade it, or use the factory command that the other was started with"
	}
}

// checkVersion refuses a sender that speaks another version, and says which side to upgrade.
func checkVersion(version int, sender, receiver Party) error {
	const format = "%s is of an older release (protocol %d) than %s (protocol %d); %s"
	version = max(version, firstVersion)
	switch {
	case version < Version:
		return Refuse(ErrVersion, format, sender, version, receiver, Version, sender.upgrade())
	case version > Version:
		return Refuse(ErrVersion, format, receiver, Version, sender, version, receiver.upgrade())
	default:
		return nil
	}
}

type envelope[T any] struct {
	Version int `json:"v"`
	Message T   `json:"message"`
}

// Open reads a message that sender has sent to receiver with [Tell] or [Call].
//
// For another version it returns a zero message and an [ErrVersion] refusal. For
// an unknown key it returns such a refusal with as much of the message as it could
// read, which is good only for saying what was refused.
func Open[T any](data []byte, sender, receiver Party) (T, error) {
	var e envelope[T]
	err := Decode(data, &e) // The version is filled in even if the message has a shape unknown here.
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return e.Message, err
	}
	if err := checkVersion(e.Version, sender, receiver); err != nil {
		var none T
		return none, err
	}
	if errors.Is(err, ErrUnknownKey) {
		err = Refuse(ErrVersion, "%s is of an older release than %s (%v); %s", receiver, sender, err, receiver.upgrade())
	}
	return e.Message, err
}

// ErrUnknownKey is matched by the error for JSON with a key that this release does not know.
var ErrUnknownKey = errors.New("a key of a later release")

// Decode is [json.Unmarshal], except that it fails with [ErrUnknownKey] where
// that would drop a key. Whatever is stored or obeyed is read with it.
func Decode(data []byte, v any) error {
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	err := strict.Decode(v)
	if err == nil && len(bytes.TrimSpace(data[strict.InputOffset():])) == 0 {
		return nil
	}
	// The decoder's error has no type of its own. It is for a key if all is well when keys are not checked.
	if err := json.Unmarshal(data, v); err != nil {
		return err
	}
	return fmt.Errorf("%w: %s", ErrUnknownKey, strings.TrimPrefix(err.Error(), "json: "))
}

// WatchVersion calls warn whenever it finds that a Router of another release has
// taken over, until ctx ends. Such a Router ignores a worker's hellos, so the
// worker has no other way to learn why it gets no job.
func (s Subjects) WatchVersion(ctx context.Context, conn *nats.Conn, warn func(error)) {
	const every = 5 * time.Second
	for warned := false; ctx.Err() == nil; {
		round, cancel := context.WithTimeout(ctx, every)
		err := s.Ask(round, conn, Request{Sync: &Sync{}}, nil)
		differs := errors.Is(err, ErrVersion)
		if differs && !warned {
			warn(err)
		}
		warned = differs
		<-round.Done()
		cancel()
	}
}

// Dismiss has a worker of version 1 log the advice that it is given. That worker
// has no order for a refusal, but it logs why an order cannot be read, and the
// error for a time quotes the text.
// Later workers find out by [Subjects.WatchVersion].
func (s Subjects) Dismiss(conn *nats.Conn, worker string, advice error) error {
	return Send(conn, s.Work(worker), map[string]any{"Start": map[string]string{"Since": advice.Error()}})
}

// FirstVersionWorker returns the id of the worker that sent data, if that is a message of version 1, or else "".
func FirstVersionWorker(data []byte) string {
	var bare struct{ Worker string }
	_ = json.Unmarshal(data, &bare) // What cannot be read names no worker.
	return bare.Worker
}
