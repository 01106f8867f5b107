package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/ralphfactory/ralph-factory/factory"
)

const (
	jsonText  = "application/json"
	plainText = "text/plain; charset=utf-8"
)

// refusal is an error with an HTTP status of its own.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

func statusOf(err error) int {
	switch refused, ok := errors.AsType[refusal](err); {
	case ok:
		return refused.status
	case errors.Is(err, factory.ErrAnswered):
		return http.StatusConflict
	case errors.Is(err, factory.ErrInvalid):
		return http.StatusBadRequest
	default:
		return http.StatusInternalServerError
	}
}

// handler is an HTTP handler that may fail, as long as it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		w.Header().Set("Content-Type", jsonText)
		w.WriteHeader(statusOf(err))
		_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()}) // The client may have gone.
	}
}

// renderer writes the body that answers a request. It may serve several
// requests for one URL, so it must go by ctx and not by the request's context.
type renderer func(ctx context.Context, w io.Writer, r *http.Request) error

// view is shared, for JSON.
func (s *server) view(render renderer) http.Handler { return s.shared(jsonText, render) }

// shared answers the requests for one URL together, so that no number of clients can crowd the Router.
func (s *server) shared(contentType string, render renderer) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		body, err := s.reads.do(r.Context(), r.URL.RequestURI(), func(ctx context.Context) ([]byte, error) {
			var body bytes.Buffer
			err := render(ctx, &body, r)
			return body.Bytes(), err
		})
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(body) // The client may have gone.
		return nil
	}
}
