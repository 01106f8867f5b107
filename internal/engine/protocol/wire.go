package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
)

const (
	// partSize leaves room for headers under NATS's limit of 1 MiB a message.
	partSize = 900 << 10
	// partHeader is "ID INDEX COUNT" on each part of a split message.
	partHeader = "Ralph-Part"
)

// Split returns data as messages that NATS will carry: one, unless it is large.
// The parts of one whole share id.
func Split(subject, id string, data []byte) []*nats.Msg {
	if len(data) <= partSize {
		return []*nats.Msg{{Subject: subject, Data: data}}
	}
	chunks := slices.Collect(slices.Chunk(data, partSize))
	parts := make([]*nats.Msg, len(chunks))
	for i, chunk := range chunks {
		header := nats.Header{partHeader: {fmt.Sprintf("%s %d %d", id, i, len(chunks))}}
		parts[i] = &nats.Msg{Subject: subject, Header: header, Data: chunk}
	}
	return parts
}

// Joiner puts split messages together again. The zero value is ready for use.
type Joiner struct {
	partial map[string][][]byte
}

// Add takes the next message, and returns a whole one if that completes it.
// A whole with a part missing is never returned.
func (j *Joiner) Add(header nats.Header, data []byte) (whole []byte, ok bool) {
	label := header.Get(partHeader)
	if label == "" {
		return data, true
	}
	var (
		id           string
		index, count int
	)
	if _, err := fmt.Sscan(label, &id, &index, &count); err != nil {
		return nil, false
	}
	parts := j.partial[id]
	delete(j.partial, id)
	switch {
	case index == 0:
		parts = nil
	case index != len(parts):
		return nil, false
	}
	parts = append(parts, data)
	if len(parts) == count {
		return slices.Concat(parts...), true
	}
	if j.partial == nil {
		j.partial = map[string][][]byte{}
	}
	j.partial[id] = parts
	return nil, false
}

// Send publishes v as bare JSON, of any size. It is for output, which nobody acts on.
func Send(conn *nats.Conn, subject string, v any) error {
	return send(conn, subject, v, func(*nats.Msg) {})
}

// Tell publishes a message for [Open].
func Tell(conn *nats.Conn, subject string, message any) error {
	return Send(conn, subject, envelope[any]{Version, message})
}

// Respond publishes the reply to a [Call].
func Respond(conn *nats.Conn, replyTo string, reply any) error {
	return send(conn, replyTo, reply, func(part *nats.Msg) {
		if part.Header == nil {
			part.Header = nats.Header{}
		}
		part.Header.Set(versionHeader, strconv.Itoa(Version))
	})
}

// send publishes v as JSON, and has label mark each part first.
func send(conn *nats.Conn, subject string, v any, label func(*nats.Msg)) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	var id string
	if len(data) > partSize {
		id = nats.NewInbox()
	}
	for _, part := range Split(subject, id, data) {
		label(part)
		if err := conn.PublishMsg(part); err != nil {
			return err
		}
	}
	return nil
}

// Call sends a command's question to a worker, and waits for the reply for as
// long as ctx allows. It returns [nats.ErrNoResponders] if nothing listens on
// subject, and an [ErrVersion] refusal if the worker is of another release.
func Call(ctx context.Context, conn *nats.Conn, subject string, request, reply any) error {
	return call(ctx, conn, Worker, subject, request, reply)
}

func call(ctx context.Context, conn *nats.Conn, peer Party, subject string, request, reply any) error {
	inbox, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return err
	}
	defer inbox.Unsubscribe() //nolint:errcheck // It fails only if the connection, and so the subscription, is gone.
	if err := inbox.SetPendingLimits(-1, -1); err != nil {
		return err
	}
	if err := send(conn, subject, envelope[any]{Version, request}, func(part *nats.Msg) { part.Reply = inbox.Subject }); err != nil {
		return err
	}
	var joiner Joiner
	for {
		part, err := inbox.NextMsgWithContext(ctx)
		if err != nil {
			return err
		}
		version, _ := strconv.Atoi(part.Header.Get(versionHeader)) // The first version has no header.
		if err := checkVersion(version, peer, Command); err != nil {
			return err
		}
		if data, ok := joiner.Add(part.Header, part.Data); ok {
			return json.Unmarshal(data, reply)
		}
	}
}

// Ask sends a request to the Router, and decodes the reply's value into value
// unless that is nil. A refusal comes back as a [*Refusal], whose ground is
// [ErrVersion] if the Router is of another release.
func (s Subjects) Ask(ctx context.Context, conn *nats.Conn, request Request, value any) error {
	var reply Reply
	switch err := call(ctx, conn, Router, s.Requests(), request, &reply); {
	case err != nil:
		return err
	case reply.Refusal != nil:
		return reply.Refusal
	case value == nil:
		return nil
	default:
		return json.Unmarshal(reply.Value, value)
	}
}
