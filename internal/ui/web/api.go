package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

func (s *server) pipelines(ctx context.Context, w io.Writer, _ *http.Request) error {
	pipelines, err := s.factory.Pipelines(ctx)
	if err != nil {
		return err
	}
	return jsonview.Pipelines(w, pipelines)
}

func (s *server) pipeline(ctx context.Context, w io.Writer, r *http.Request) error {
	detail, err := s.factory.Detail(ctx, r.PathValue("pipeline"))
	if err != nil {
		return notFound(err)
	}
	return jsonview.Detail(w, detail)
}

func (s *server) asks(ctx context.Context, w io.Writer, r *http.Request) error {
	asks, err := s.factory.Asks(ctx, r.URL.Query()["pipeline"]...)
	if err != nil {
		return err
	}
	return jsonview.Asks(w, asks)
}

func (s *server) failures(ctx context.Context, w io.Writer, r *http.Request) error {
	filter, err := s.failureFilter(r)
	if err != nil {
		return err
	}
	failures, err := s.factory.Failures(ctx, filter)
	if err != nil {
		return err
	}
	return jsonview.Failures(w, failures)
}

func (s *server) causes(ctx context.Context, w io.Writer, r *http.Request) error {
	filter, err := s.failureFilter(r)
	if err != nil {
		return err
	}
	causes, err := s.factory.Causes(ctx, filter)
	if err != nil {
		return err
	}
	return jsonview.Causes(w, causes)
}

func (s *server) failureFilter(r *http.Request) (factory.FailureFilter, error) {
	query := r.URL.Query()
	since, err := s.since(r)
	return factory.FailureFilter{Pipeline: query.Get("pipeline"), Step: query.Get("step"), Type: escalation.Type(query.Get("type")), Since: since}, err
}

func (s *server) usage(ctx context.Context, w io.Writer, r *http.Request) error {
	since, err := s.since(r)
	if err != nil {
		return err
	}
	steps, err := s.factory.Usage(ctx, since)
	if err != nil {
		return err
	}
	return jsonview.Usage(w, steps)
}

func (s *server) hourlyUsage(ctx context.Context, w io.Writer, r *http.Request) error {
	since, err := s.since(r)
	if err != nil {
		return err
	}
	minutes, err := number(r, "minutes")
	if err != nil {
		return err
	}
	hours, err := s.factory.UsageEvery(ctx, time.Duration(cmp.Or(minutes, 60))*time.Minute, since)
	if err != nil {
		return err
	}
	return jsonview.HourlyUsage(w, hours)
}

func (s *server) since(r *http.Request) (time.Time, error) {
	since, err := s.opts.ParseSince(r.URL.Query().Get("since"))
	if err != nil {
		return time.Time{}, refuse(http.StatusBadRequest, "%v", err)
	}
	return since, nil
}

// notFound is for a call whose only input that can be invalid is a name.
func notFound(err error) error {
	if errors.Is(err, factory.ErrInvalid) {
		return refuse(http.StatusNotFound, "%v", err)
	}
	return err
}
