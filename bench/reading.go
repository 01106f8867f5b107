package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"syscall"
	"time"
)

// reading measures how much longer a running pipeline's slowest step takes while
// the whole history is read from the process that hosts its Router.
func (b *bench) reading(ctx context.Context) (string, bool, error) {
	p, err := b.newProject(10, "true")
	if err != nil {
		return "", false, err
	}
	if _, err := p.command(runArgs(3000)...)(ctx); err != nil {
		return "", false, err
	}
	if err := p.define(200, "sleep 0.01"); err != nil {
		return "", false, err
	}
	readNothing := func(context.Context, dashboard) error { return nil }
	got, err := interleave(ctx, b.rounds, p.slowestStep(readNothing), p.slowestStep(p.readEverything))
	if err != nil {
		return "", false, err
	}
	alone, beside := got[0].seconds*1000, got[1].seconds*1000
	return fmt.Sprintf("its slowest step takes %.0f ms, against %.0f ms with no reader", beside, alone), beside-alone < 100, nil
}

// dashboard is where a serve listens.
type dashboard struct{ url, token string }

var dashboardLink = regexp.MustCompile(`(http://\S+)/\?token=(\S+)\n`)

// slowestStep runs one pipeline beside a new serve, which has loaded no history yet, and calls read meanwhile.
func (p project) slowestStep(read func(context.Context, dashboard) error) trial {
	return func(ctx context.Context) (sample, error) {
		serve, err := p.start(ctx, p.factory, "serve", "--listen", "127.0.0.1:0", "--slots", "0")
		if err != nil {
			return sample{}, err
		}
		defer func() { _, _ = serve.Process.Signal(syscall.SIGTERM), serve.Wait() }()
		link, err := p.await(ctx, dashboardLink)
		if err != nil {
			return sample{}, err
		}
		if _, err := p.output(ctx, "status"); err != nil { // It returns once serve hosts the Router.
			return sample{}, err
		}
		began := time.Now()
		run, err := p.start(ctx, p.factory, runArgs(1)...)
		if err != nil {
			return sample{}, err
		}
		_, err = p.await(ctx, regexp.MustCompile(`\bs5\b`))
		if err == nil {
			err = read(ctx, dashboard{link[1], link[2]})
		}
		if err := errors.Join(err, run.Wait()); err != nil {
			return sample{}, err
		}
		return p.longestGap(ctx, began)
	}
}

// readEverything loads every pipeline in each of the three ways, one after another.
func (p project) readEverything(ctx context.Context, d dashboard) error {
	_, err := p.output(ctx, "status", "--json")
	return errors.Join(err, d.get(ctx, "/metrics"), d.get(ctx, "/api/v1/pipelines"))
}

func (d dashboard) get(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+d.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

// longestGap returns the longest time between the ends of two steps of the newest pipeline, which began after a moment.
func (p project) longestGap(ctx context.Context, after time.Time) (longest sample, _ error) {
	printed, err := p.output(ctx, "events", "w")
	if err != nil {
		return longest, err
	}
	var last time.Time
	for line := range bytes.Lines(printed) {
		var e struct {
			Time time.Time
			Type string
		}
		if err := json.Unmarshal(line, &e); err != nil {
			return longest, err
		}
		if e.Type != "step.done" || e.Time.Before(after) {
			continue
		}
		if !last.IsZero() {
			longest.seconds = max(longest.seconds, e.Time.Sub(last).Seconds())
		}
		last = e.Time
	}
	if longest.seconds == 0 {
		return longest, errors.New("the pipeline ran no steps")
	}
	return longest, nil
}

// await waits for the transcript to match, and returns the submatches.
func (p project) await(ctx context.Context, pattern *regexp.Regexp) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; ; time.Sleep(5 * time.Millisecond) {
		transcript, err := os.ReadFile(p.path("transcript"))
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, fmt.Errorf("wait for %s: %w", pattern, err)
		}
		if match := pattern.FindStringSubmatch(string(transcript)); match != nil {
			return match, nil
		}
	}
}
