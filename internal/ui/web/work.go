package web

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// maxTail bounds how much of a log is kept in memory.
const maxTail = 4 << 20

// logs sends a log whole and as it was printed, or else its end, made printable.
func (s *server) logs(w http.ResponseWriter, r *http.Request) error {
	filter, err := logFilter(r)
	if err != nil {
		return err
	}
	tail, err := number(r, "tail")
	if err != nil {
		return err
	}
	if tail > 0 {
		return s.shared(plainText, func(ctx context.Context, w io.Writer, _ *http.Request) error {
			return s.logTail(ctx, w, filter, min(tail, maxTail))
		})(w, r)
	}
	w.Header().Set("Content-Type", plainText)
	out := &counter{to: w}
	if err = s.factory.Logs(r.Context(), out, filter); err != nil && out.written > 0 {
		panic(http.ErrAbortHandler) // The client must not take a part for the whole.
	}
	return notFound(err)
}

func logFilter(r *http.Request) (factory.LogFilter, error) {
	attempt, err := number(r, "attempt")
	return factory.LogFilter{Pipeline: r.PathValue("pipeline"), Step: r.URL.Query().Get("step"), Attempt: attempt}, err
}

func (s *server) logTail(ctx context.Context, w io.Writer, filter factory.LogFilter, limit int) error {
	tail := &text.Tail{Limit: limit}
	all := &counter{to: tail}
	if err := s.factory.Logs(ctx, all, filter); err != nil {
		return notFound(err)
	}
	shown := text.Printable(text.Settled(tail.String()))
	if all.written > limit {
		shown = "…" + shown
	}
	_, err := io.WriteString(w, shown)
	return err
}

func (s *server) diff(ctx context.Context, w io.Writer, r *http.Request) error {
	return s.writeDiff(ctx, w, r.PathValue("pipeline"), factory.DiffOptions{Step: r.URL.Query().Get("step")})
}

func (s *server) writeDiff(ctx context.Context, w io.Writer, pipeline string, opts factory.DiffOptions) error {
	detail, err := s.factory.Detail(ctx, pipeline)
	if err != nil {
		return notFound(err)
	}
	if detail.Branch == "" {
		return refuse(http.StatusNotFound, "the pipeline %s works in the project's own folder, so it has no diff of its own", detail.ID)
	}
	diff, err := s.factory.Diff(ctx, detail.ID, opts)
	if err != nil {
		return notFound(err)
	}
	_, err = io.WriteString(w, diff)
	return err
}

// number returns a parameter that counts from 1, or 0 if it is not given.
func number(r *http.Request, name string) (int, error) {
	value := r.URL.Query().Get(name)
	n, err := strconv.Atoi(value)
	if value != "" && (err != nil || n < 1) {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number of at least 1, not %q", name, value)
	}
	return n, nil
}

// counter counts the bytes that pass through it.
type counter struct {
	to      io.Writer
	written int
}

func (c *counter) Write(p []byte) (int, error) {
	c.written += len(p)
	return c.to.Write(p)
}
