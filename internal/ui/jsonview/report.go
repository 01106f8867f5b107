package jsonview

import (
	"io"
	"time"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/report"
)

type wholeReport struct {
	Time          time.Time   `json:"time"`
	Since         *time.Time  `json:"since"`
	Finished      []standing  `json:"finished"`
	Unfinished    []standing  `json:"unfinished"`
	Asks          []ask       `json:"asks"`
	Causes        []cause     `json:"causes"`
	Attempts      int         `json:"attempts"`
	Usage         usage       `json:"usage"`
	SavedAttempts int         `json:"attempts_saved"`
	SavedUSD      *float64    `json:"saved_usd"`
	Stronger      promotions  `json:"stronger"`
	Branches      []branch    `json:"branches"`
	Steps         []stepUsage `json:"steps"`
	Next          []command   `json:"next"`
}

type promotions struct {
	Steps     int   `json:"steps"`
	SavedAsks int   `json:"asks_saved"`
	Usage     usage `json:"usage"`
}

type standing struct {
	pipeline
	Why *string `json:"why"`
}

func standingOf(s factory.Standing) standing { return standing{pipelineOf(s.Pipeline), orNull(s.Why)} }

type branch struct {
	Branch   string  `json:"branch"`
	Pipeline string  `json:"pipeline"`
	Target   *string `json:"target"`
	PR       *string `json:"pr"`
	Files    int     `json:"files"`
	Added    int     `json:"added"`
	Deleted  int     `json:"deleted"`
}

func branchOf(b factory.Branch) branch {
	return branch{b.Name, b.Pipeline, orNull(b.Target), orNull(b.URL), b.Files, b.Added, b.Deleted}
}

type stepUsage struct {
	Name     string `json:"name"`
	Step     string `json:"step"`
	Runs     int    `json:"runs"`
	Attempts int    `json:"attempts"`
	Usage    usage  `json:"usage"`
	Least    int64  `json:"least_tokens"`
	Most     int64  `json:"most_tokens"`
}

func stepUsageOf(s factory.StepUsage) stepUsage {
	return stepUsage{s.Name, s.Step, s.Runs, s.Attempts, usageOf(s.Usage), s.LeastTokens, s.MostTokens}
}

type command struct {
	Line    string `json:"command"`
	Purpose string `json:"purpose"`
}

// Report writes the object of report --json.
func Report(w io.Writer, r factory.Report, next []report.Command) error {
	return writeIndented(w, wholeReport{
		Time: r.Time, Since: orNull(r.Since), Finished: viewsOf(r.Finished, standingOf), Unfinished: viewsOf(r.Unfinished, standingOf),
		Asks: viewsOf(r.Asks, askOf), Causes: viewsOf(r.Causes, causeOf), Attempts: r.Attempts, Usage: usageOf(r.Usage),
		SavedAttempts: r.SavedAttempts, SavedUSD: orNull(r.SavedUSD), Branches: viewsOf(r.Branches, branchOf),
		Stronger: promotions{r.Stronger.Steps, r.Stronger.SavedAsks, usageOf(r.Stronger.Usage)},
		Steps:    viewsOf(r.Steps, stepUsageOf), Next: viewsOf(next, func(c report.Command) command { return command(c) }),
	})
}

// Usage writes the report's steps as an array.
func Usage(w io.Writer, steps []factory.StepUsage) error { return writeArray(w, steps, stepUsageOf) }
