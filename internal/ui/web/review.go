package web

import (
	"context"
	"io"
	"net/http"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

func (s *server) reviews(ctx context.Context, w io.Writer, _ *http.Request) error {
	reviews, err := s.factory.Reviews(ctx)
	if err != nil {
		return err
	}
	return jsonview.Reviews(w, reviews)
}

func (s *server) review(ctx context.Context, w io.Writer, r *http.Request) error {
	reviews, err := s.factory.Reviews(ctx, r.PathValue("pipeline"))
	if err != nil {
		return notFound(err)
	}
	return jsonview.Review(w, reviews[0])
}

func (s *server) ownDiff(ctx context.Context, w io.Writer, r *http.Request) error {
	return s.writeDiff(ctx, w, r.PathValue("pipeline"), factory.DiffOptions{Own: true})
}

// mergeSeveral queues the named pipelines, all or none. It has no "all", so a client merges only what it has seen.
func (s *server) mergeSeveral(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Pipelines []string `json:"pipelines"`
		Squash    bool     `json:"squash"`
	}
	const sample = `{"pipelines": ["ID"], "squash": false}`
	if err := readBody(w, r, sample, &body); err != nil {
		return err
	}
	if len(body.Pipelines) == 0 {
		return refuse(http.StatusBadRequest, "the body must name the pipelines, as in %s", sample)
	}
	merging, err := s.factory.Merge(r.Context(), factory.MergeOptions{Pipelines: body.Pipelines, Squash: body.Squash})
	if err != nil {
		return asConflict(err)
	}
	w.Header().Set("Content-Type", jsonText)
	_ = jsonview.Merging(w, merging) // They are queued, whether or not the client hears of it.
	return nil
}
