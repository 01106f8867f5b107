package web

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

func (s *server) workflows(ctx context.Context, w io.Writer, _ *http.Request) error {
	return jsonview.Catalog(w, s.factory.Catalog(ctx))
}

// run starts a workflow of the catalog. It takes no path to one, so a client can run only what the project has defined.
func (s *server) run(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Inputs map[string]string `json:"inputs"`
		Tasks  string            `json:"tasks"`
	}
	if err := readBody(w, r, `{"inputs": {"goal": "…"}, "tasks": "tasks.md"}`, &body); err != nil {
		return err
	}
	name, catalog := r.PathValue("workflow"), s.factory.Catalog(r.Context())
	if !slices.ContainsFunc(catalog.Workflows, func(w factory.NamedWorkflow) bool { return w.Name == name }) {
		return refuse(http.StatusNotFound, "there is no workflow %q in .ralph/workflows or built in", name)
	}
	var warnings []string
	submission := factory.Submission{Workflows: []string{name}, Inputs: body.Inputs, OnWarning: func(w string) { warnings = append(warnings, w) }}
	if body.Tasks != "" {
		if !filepath.IsLocal(body.Tasks) {
			return refuse(http.StatusBadRequest, "the list of tasks must be a path inside the project, not %q", body.Tasks)
		}
		submission.Tasks = filepath.Join(catalog.Root, body.Tasks)
	}
	started, err := s.factory.Submit(r.Context(), submission)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", jsonText)
	_ = jsonview.Started(w, started, warnings) // They run, whether or not the client hears of it.
	return nil
}

// resume lifts a pause that was made by hand.
func (s *server) resume(w http.ResponseWriter, r *http.Request) error {
	found, err := s.factory.Pipelines(r.Context(), r.PathValue("pipeline"))
	if err != nil {
		return notFound(err)
	}
	if !found[0].Ended.IsZero() {
		return refuse(http.StatusConflict, "the pipeline %s is already %s", found[0].ID, found[0].State)
	}
	if _, err := s.factory.Resume(r.Context(), found[0].ID); err != nil {
		return err
	}
	if found, err = s.factory.Pipelines(r.Context(), found[0].ID); err != nil {
		return err
	}
	w.Header().Set("Content-Type", jsonText)
	_ = jsonview.Pipeline(w, found[0]) // It goes on, whether or not the client hears of it.
	return nil
}
