package web

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

const (
	// keptPipelines is how many pipelines' output is kept, and keptBytes about how much of each.
	keptPipelines = 256
	keptBytes     = 64 << 10
	// outputOverhead is about what an output takes besides its text.
	outputOverhead = 200
)

// recentOutput keeps the last of what steps have said, which is stored nowhere else in
// this form: an agent's log is its raw stream. The zero value is ready for use.
type recentOutput struct {
	mu        sync.Mutex
	pipelines map[string]*pipelineOutput
	// count numbers the outputs, to tell which pipeline has been quiet for longest.
	count int
}

type pipelineOutput struct {
	outputs    []factory.Output
	size, last int
}

func (h *recentOutput) add(o factory.Output) {
	if o.Kind == agents.Usage {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.pipelines[o.Pipeline]
	if s == nil {
		s = &pipelineOutput{}
		h.makeRoom()
		h.pipelines[o.Pipeline] = s
	}
	h.count++
	s.outputs, s.size, s.last = append(s.outputs, o), s.size+len(o.Text)+outputOverhead, h.count
	for s.size > keptBytes && len(s.outputs) > 1 {
		s.size -= len(s.outputs[0].Text) + outputOverhead
		s.outputs[0], s.outputs = factory.Output{}, s.outputs[1:]
	}
}

func (h *recentOutput) makeRoom() {
	if h.pipelines == nil {
		h.pipelines = map[string]*pipelineOutput{}
	}
	if len(h.pipelines) == keptPipelines {
		byLast := func(a, b string) int { return h.pipelines[a].last - h.pipelines[b].last }
		delete(h.pipelines, slices.MinFunc(slices.Collect(maps.Keys(h.pipelines)), byLast))
	}
}

func (h *recentOutput) of(pipeline string) []factory.Output {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.pipelines[pipeline]; s != nil {
		return slices.Clone(s.outputs)
	}
	return nil
}

func (s *server) output(ctx context.Context, w io.Writer, r *http.Request) error {
	found, err := s.factory.Pipelines(ctx, r.PathValue("pipeline"))
	if err != nil {
		return notFound(err)
	}
	return jsonview.Outputs(w, s.recent.of(found[0].ID))
}
