package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/factory"
)

const metricsText = "text/plain; version=0.0.4; charset=utf-8"

// metrics counts everything afresh from the journal's state, so that totals
// survive a restart and are the same from every server of one factory.
func (s *server) metrics(ctx context.Context, w io.Writer, _ *http.Request) error {
	pipelines, pipelinesErr := s.factory.Pipelines(ctx)
	asks, asksErr := s.factory.Asks(ctx)
	failures, failuresErr := s.factory.Failures(ctx, factory.FailureFilter{})
	hours, hoursErr := s.factory.HourlyUsage(ctx, time.Time{})
	if err := errors.Join(pipelinesErr, asksErr, failuresErr, hoursErr); err != nil {
		return err
	}
	r := registry{prometheus.NewRegistry()}
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	r.countPipelines(pipelines)
	r.countAsks(asks)
	r.countFailures(failures)
	r.countUsage(hours)

	families, err := r.Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}

type registry struct{ *prometheus.Registry }

func (r registry) gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	gauge := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "ralph", Name: name, Help: help}, labels)
	r.MustRegister(gauge)
	return gauge
}

func (r registry) counter(name, help string, labels ...string) *prometheus.CounterVec {
	counter := prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "ralph", Name: name, Help: help}, labels)
	r.MustRegister(counter)
	return counter
}

// startAtZero gives each value its series, since an absent series breaks alerts and rates.
func startAtZero[M any, S ~string](series func(...string) M, values ...S) {
	for _, value := range values {
		series(string(value))
	}
}

func (r registry) countPipelines(pipelines []factory.Pipeline) {
	byState := r.gauge("pipelines", "Pipelines, by state.", "state")
	steps := r.gauge("steps", "Steps of all pipelines, by state.", "state")
	attempts := r.counter("attempts_total", "Attempts started.").WithLabelValues()
	startAtZero(byState.WithLabelValues, beads.PipelineIsRunning, beads.PipelineIsPaused, beads.PipelineIsInterrupted, beads.PipelineIsCompleted, beads.PipelineIsAborted)
	startAtZero(steps.WithLabelValues, beads.Pending, beads.Running, beads.Waiting, beads.Paused, beads.Done, beads.Failed, beads.Skipped, beads.Cancelled)
	for _, p := range pipelines {
		byState.WithLabelValues(string(p.State)).Inc()
		for _, b := range p.Beads {
			steps.WithLabelValues(string(b.State)).Inc()
			attempts.Add(float64(b.Attempts))
		}
	}
}

func (r registry) countAsks(asks []factory.Ask) {
	open := r.gauge("asks_open", "Asks that wait for an answer, by kind.", "kind")
	oldest := r.gauge("oldest_ask_age_seconds", "How long the oldest open Ask has waited, or 0.").WithLabelValues()
	startAtZero(open.WithLabelValues, beads.FailureAsk, beads.ApprovalAsk, beads.QuestionAsk)
	for _, ask := range asks {
		open.WithLabelValues(string(ask.Kind)).Inc()
	}
	if len(asks) > 0 {
		oldest.Set(time.Since(asks[0].Opened).Seconds())
	}
}

func (r registry) countFailures(failures []factory.Failure) {
	total := r.counter("failures_total", "Failed attempts, by failure type.", "type")
	startAtZero(total.WithLabelValues, escalation.Types()...)
	for _, failure := range failures {
		total.WithLabelValues(string(failure.Type)).Inc()
	}
}

func (r registry) countUsage(hours []factory.HourUsage) {
	tokens := r.counter("tokens_total", "Tokens used, by agent and direction.", "agent", "direction")
	cost := r.counter("cost_usd_total", "As much of the cost as is known, by agent.", "agent")
	notional := r.counter("notional_usd_total", "The part of the cost that subscriptions cover, by agent.", "agent")
	for _, h := range hours {
		usd, _ := h.Usage.Cost()
		// The figures are agents' own, and a counter panics at a negative figure.
		tokens.WithLabelValues(h.Agent, "input").Add(float64(max(0, h.Usage.InputTokens)))
		tokens.WithLabelValues(h.Agent, "output").Add(float64(max(0, h.Usage.OutputTokens)))
		cost.WithLabelValues(h.Agent).Add(max(0, usd))
		notional.WithLabelValues(h.Agent).Add(max(0, h.Usage.NotionalUSD))
	}
}
