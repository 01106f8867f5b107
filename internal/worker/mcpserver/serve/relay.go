package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ralphfactory/ralph-factory/internal/worker/mcpserver"
)

// restartPause is how long a dead server may stay so if no call waits. An agent
// that is leaving may end the server before the relay, and that is no restart.
const restartPause = 500 * time.Millisecond

// Relay passes messages between the client and a server that start provides,
// until the client hangs up and has had its answers. Agents do not reconnect,
// so when the server dies Relay starts another and brings it up to date,
// at most [mcpserver.MaxRestarts] times for the attempt in dir.
func Relay(ctx context.Context, client mcp.Transport, dir string, start func() mcp.Transport) error {
	conn, err := client.Connect(ctx)
	if err != nil {
		return err
	}
	r := &relay{client: listen(ctx, conn)}
	defer r.client.close()
	for restarts := mcpserver.Restarts(dir); ; restarts++ {
		err := r.serve(ctx, start())
		if !errors.Is(err, errDied) {
			return err
		}
		if stays, err := r.pause(ctx); !stays {
			return err
		}
		if restarts >= mcpserver.MaxRestarts {
			return fmt.Errorf("gave up after %d restarts: %w", restarts, err)
		}
		if err := mcpserver.CountRestart(dir); err != nil {
			return err
		}
	}
}

var errDied = errors.New("the MCP server died")

func died(cause error) error { return fmt.Errorf("%w: %w", errDied, cause) }

type relay struct {
	client *peer
	// handshake has been dealt with, and unanswered has not. A new server is sent both.
	handshake, unanswered []*jsonrpc.Request
}

// serve relays for as long as one server lives.
func (r *relay) serve(ctx context.Context, transport mcp.Transport) error {
	conn, err := transport.Connect(ctx)
	if err != nil {
		return died(err)
	}
	server := listen(ctx, conn)
	defer server.close()
	for _, request := range slices.Concat(r.handshake, r.unanswered) {
		if err := server.Write(ctx, request); err != nil {
			return died(err)
		}
	}
	for requests := r.client.messages; requests != nil || r.owesAnswer(); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case message, open := <-requests:
			if !open {
				requests = nil
			} else if err := server.Write(ctx, r.remember(message)); err != nil {
				return died(err)
			}
		case message, open := <-server.messages:
			if !open {
				return died(server.err)
			}
			if err := r.deliver(ctx, message); err != nil {
				return err
			}
		}
	}
	return r.client.fault()
}

// pause waits before a restart, and reports whether the client is still there.
func (r *relay) pause(ctx context.Context) (bool, error) {
	for over := time.After(restartPause); !r.owesAnswer(); {
		select {
		case <-over:
			return true, nil
		case <-ctx.Done():
			return false, ctx.Err()
		case message, open := <-r.client.messages:
			if !open {
				return false, r.client.fault()
			}
			r.remember(message)
		}
	}
	return true, nil
}

// remember keeps what a later server would need of a client's message, and returns the message.
func (r *relay) remember(message jsonrpc.Message) jsonrpc.Message {
	switch request, ok := message.(*jsonrpc.Request); {
	case !ok:
	case request.IsCall():
		r.unanswered = append(r.unanswered, request)
	case request.Method == "notifications/initialized":
		r.handshake = append(r.handshake, request)
	case request.Method == "notifications/cancelled":
		var params mcp.CancelledParams
		if json.Unmarshal(request.Params, &params) != nil {
			break
		}
		if id, err := jsonrpc.MakeID(params.RequestID); err == nil {
			r.settle(id)
		}
	}
	return message
}

// deliver passes on a server's message, unless it answers a request for the second time.
func (r *relay) deliver(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		request := r.settle(response.ID)
		if request == nil {
			return nil
		}
		if request.Method == "initialize" && response.Error == nil {
			r.handshake = slices.Insert(r.handshake, 0, request)
		}
	}
	return r.client.Write(ctx, message)
}

// settle removes an unanswered request and returns it, or nil if there is none.
func (r *relay) settle(id jsonrpc.ID) *jsonrpc.Request {
	i := slices.IndexFunc(r.unanswered, func(request *jsonrpc.Request) bool { return request.ID == id })
	if i < 0 {
		return nil
	}
	request := r.unanswered[i]
	r.unanswered = slices.Delete(r.unanswered, i, i+1)
	return request
}

// owesAnswer leaves out subscriptions, which stay open for good.
func (r *relay) owesAnswer() bool {
	return slices.ContainsFunc(r.unanswered, func(request *jsonrpc.Request) bool { return request.Method != "subscriptions/listen" })
}

// peer is a connection whose messages can be selected on.
type peer struct {
	mcp.Connection
	// messages is closed when the connection ends, and err then says why.
	messages chan jsonrpc.Message
	err      error
	stop     context.CancelFunc
}

func listen(ctx context.Context, conn mcp.Connection) *peer {
	ctx, stop := context.WithCancel(ctx)
	p := &peer{Connection: conn, messages: make(chan jsonrpc.Message), stop: stop}
	go func() {
		defer close(p.messages)
		for {
			var message jsonrpc.Message
			message, p.err = conn.Read(ctx)
			if p.err != nil {
				return
			}
			select {
			case p.messages <- message:
			case <-ctx.Done():
			}
		}
	}()
	return p
}

// fault returns why the connection has ended, or nil if the peer just hung up.
func (p *peer) fault() error {
	if errors.Is(p.err, io.EOF) {
		return nil
	}
	return p.err
}

func (p *peer) close() {
	p.stop()
	_ = p.Close() // It reports a dead server's exit status, which is no news.
}
