// Package web serves the dashboard, the JSON API under it, and Prometheus
// metrics. It knows a factory only through package factory's API.
package web

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
)

// Options configure [Serve].
type Options struct {
	// Token must come with every request that reads or changes anything.
	Token string
	// Hosts are the names that the server may be called by, besides loopback
	// and its own address.
	Hosts []string
	// ParseSince reads a since parameter. It takes "" for the zero time.
	ParseSince func(string) (time.Time, error)
	// ErrorLog takes the HTTP server's complaints. If nil, the standard logger does.
	ErrorLog *log.Logger
}

// shutdownGrace is how long requests get to end once they have been cancelled.
const shutdownGrace = 2 * time.Second

type server struct {
	factory *factory.Factory
	opts    Options
	feed    *feed
	reads   *coalescer
}

// Serve answers requests on l until ctx ends, when it returns nil, or until the
// listener or the journal fails. It closes l.
func Serve(ctx context.Context, l net.Listener, f *factory.Factory, opts Options) error {
	running, stop := context.WithCancelCause(ctx)
	s := &server{factory: f, opts: opts, feed: newFeed(), reads: newCoalescer(running)}
	httpServer := &http.Server{
		Handler:           s.routes(),
		BaseContext:       func(net.Listener) context.Context { return running },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          opts.ErrorLog,
	}
	var parts sync.WaitGroup
	parts.Go(func() { stop(f.Tail(running, factory.TailOptions{OnStart: s.feed.start, OnEvent: s.feed.add})) })
	parts.Go(func() { stop(httpServer.Serve(l)) })
	<-running.Done()

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if httpServer.Shutdown(grace) != nil {
		_ = httpServer.Close() // It can fail only on the listener, which is closed.
	}
	parts.Wait()
	if cause := context.Cause(running); !errors.Is(cause, context.Cause(ctx)) {
		return fmt.Errorf("the dashboard stopped: %w", cause)
	}
	return nil
}

func (s *server) routes() http.Handler {
	private := http.NewServeMux()
	private.Handle("GET /api/v1/pipelines", s.view(s.pipelines))
	private.Handle("GET /api/v1/pipelines/{pipeline}", s.view(s.pipeline))
	private.Handle("GET /api/v1/pipelines/{pipeline}/logs", handler(s.logs))
	private.Handle("GET /api/v1/pipelines/{pipeline}/diff", s.shared(plainText, s.diff))
	private.Handle("GET /api/v1/pipelines/{pipeline}/output", s.view(s.output))
	private.Handle("GET /api/v1/asks", s.view(s.asks))
	private.Handle("GET /api/v1/failures", s.view(s.failures))
	private.Handle("GET /api/v1/failures/causes", s.view(s.causes))
	private.Handle("GET /api/v1/usage", s.view(s.usage))
	private.Handle("GET /api/v1/usage/hourly", s.view(s.hourlyUsage))
	private.Handle("GET /api/v1/events", handler(s.events))
	private.Handle("GET /metrics", s.shared(metricsText, s.metrics))
	private.Handle("GET /api/v1/reviews", s.view(s.reviews))
	private.Handle("GET /api/v1/reviews/{pipeline}", s.view(s.review))
	private.Handle("GET /api/v1/reviews/{pipeline}/diff", s.shared(plainText, s.ownDiff))
	private.Handle("POST /api/v1/merge", handler(s.mergeSeveral))
	private.Handle("GET /api/v1/workflows", s.view(s.workflows))
	private.Handle("POST /api/v1/workflows/{workflow}/run", handler(s.run))
	private.Handle("POST /api/v1/pipelines/{pipeline}/resume", handler(s.resume))
	for _, row := range action.All() {
		s.addAction(private, row)
	}

	// The page and its assets are the same for everyone, and contain no data.
	site := http.NewServeMux()
	site.HandleFunc("GET /{$}", s.page)
	site.Handle("GET /static/", http.FileServerFS(static))
	site.Handle("/", s.needToken(private))

	all := http.NewServeMux()
	all.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	all.Handle("/", s.ownSiteOnly(site))
	return withPolicy(all)
}
