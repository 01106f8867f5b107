package protocol

import (
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Pool drives a cluster's pipelines while no worker does.
const Pool = "pool"

// Offer is what a worker on a cluster can do.
type Offer struct {
	Host   string   `json:",omitempty"`
	Labels []string `json:",omitempty"`
	// Lacks lists the adapters whose programs are not installed there.
	Lacks []string `json:",omitempty"`
	// Home is the checkout that it runs in, as in [beads.Definition]. HomeOnly
	// says that it takes only the jobs which must be done there.
	Home     string `json:",omitempty"`
	HomeOnly bool   `json:",omitempty"`
}

// Needs are what a job asks of its worker.
type Needs struct {
	Labels []string
	// Adapters lists the adapters of which at least one must be installed. It may be empty.
	Adapters []string
	// Home is set for a landing, which changes the submitter's repository or uses its credentials.
	Home string
}

// NeedsOf returns what b's next job asks of a worker.
func NeedsOf(p *fold.Pipeline, b *fold.Bead) Needs {
	if b.Lands() && (p.Lands() == workflows.LandMerge || p.Lands() == workflows.LandPR) {
		return Needs{Home: p.Home}
	}
	switch b.Mode() {
	case beads.Commit, beads.Shelve: // Any worker will do, so a step whose worker has drained still gets done.
		return Needs{}
	case beads.When, beads.Check, beads.Plan, beads.Land:
		return Needs{Labels: b.Step.RunsOn}
	case beads.Work, beads.Split, beads.Resolve:
	}
	needs := Needs{Labels: b.Step.RunsOn}
	for _, name := range p.Workflow.Chain(b.Agent()) {
		agent := p.Workflow.Agents[name]
		if agent.Bin != "" { // Only trying tells whether a worker has that.
			return Needs{Labels: needs.Labels}
		}
		needs.Adapters = append(needs.Adapters, agent.Use)
	}
	return needs
}

// Fits reports whether the worker meets the needs.
func (o Offer) Fits(n Needs) bool {
	if n.Home != "" || o.HomeOnly {
		return n.Home != "" && n.Home == o.Home
	}
	labelled := !slices.ContainsFunc(n.Labels, func(label string) bool { return !slices.Contains(o.Labels, label) })
	return labelled && (len(n.Adapters) == 0 || slices.ContainsFunc(n.Adapters, func(use string) bool { return !slices.Contains(o.Lacks, use) }))
}

// Unmet says why none of a cluster's workers, which have made these offers,
// could take b's next job. It returns "" if one could, or if b needs no worker.
func Unmet(p *fold.Pipeline, b *fold.Bead, offers []Offer) string {
	if !b.NeedsWorker() {
		return ""
	}
	n := NeedsOf(p, b)
	if slices.ContainsFunc(offers, func(o Offer) bool { return o.Fits(n) }) {
		return ""
	}
	var wants []string
	if len(n.Labels) > 0 {
		wants = append(wants, "the labels "+strings.Join(n.Labels, ", "))
	}
	if len(n.Adapters) > 0 && !slices.Contains(n.Adapters, "command") {
		wants = append(wants, "the agent "+strings.Join(n.Adapters, " or "))
	}
	switch {
	case n.Home != "":
		return "no worker fits: it lands in the checkout that it was started from, so run factory resume there"
	case len(wants) == 0:
		return "no worker is running"
	default:
		return "no worker fits: it needs " + strings.Join(wants, " and ")
	}
}
