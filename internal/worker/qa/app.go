// Package qa observes what a QA agent does to a web application, and judges
// its report by that. docs/qa.md gives the rules.
//
// The caller starts the application on a FreePort, calls Await, gives the agent
// the URL of a Proxy and the Instructions, and passes the agent's report and the
// proxy's Exchanges to Check.
package qa

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"
)

const anyLoopbackPort = "127.0.0.1:0"

// FreePort returns a loopback port that nothing listens on at the moment.
func FreePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", anyLoopbackPort)
	if err != nil {
		return 0, fmt.Errorf("finding a free port: %w", err)
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// Await returns once the application on port answers an HTTP request, with any
// status but 503. It gives up only when ctx ends, and then wraps the context's
// cause: so set a deadline, and cancel ctx if the application exits.
func Await(ctx context.Context, port int) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost:"+strconv.Itoa(port)+"/", nil)
	if err != nil {
		return err
	}
	transport, last := transportTo(port), "it did not reply"
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if response, err := transport.RoundTrip(request); err == nil {
			_ = response.Body.Close() // It was only read from.
			if response.StatusCode != http.StatusServiceUnavailable {
				return nil
			}
			last = response.Status
		} else if ctx.Err() == nil {
			last = err.Error()
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("the application does not answer on port %d (%s): %w", port, last, context.Cause(ctx))
		case <-time.After(pause):
		}
	}
}

// transportTo sends every request to the port on loopback, whatever it names.
// An application that listens on "localhost" may have either address.
func transportTo(port int) *http.Transport {
	return &http.Transport{
		// A write on a connection that the application has just closed would look like its failure.
		DisableKeepAlives:  true,
		DisableCompression: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			var dialer net.Dialer
			conn, err := dialer.DialContext(ctx, network, "127.0.0.1:"+strconv.Itoa(port))
			if err != nil {
				if conn, err := dialer.DialContext(ctx, network, "[::1]:"+strconv.Itoa(port)); err == nil {
					return conn, nil
				}
			}
			return conn, err
		},
	}
}
