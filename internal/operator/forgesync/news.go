package forgesync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// maxNote bounds what agents are told of reviews, in bytes, and hunkLines the diff that goes with a comment.
	maxNote   = 48 << 10
	hunkLines = 6
	// maxLogs bounds the failed checks whose logs are read.
	maxLogs = 5
)

// news returns the first thing that the pipeline has yet to answer, or zero. The base comes
// first, so that agents work on what will be merged, and checks last, since any push outdates them.
func (l looking) news(ctx context.Context) (protocol.Feedback, error) {
	if l.mergedUnder != "" {
		return l.feedback(beads.FoundationMerged, l.mergedUnder+", which it is built on, has been merged"), nil
	}
	moved := l.feedback(beads.BaseMoved, "its pull request conflicts with "+l.pull.Base)
	if l.pull.State == forge.Closed {
		moved.Text = "its pull request was closed when " + l.pull.Base + " was deleted"
	}
	if (l.pull.Conflicts || l.pull.State == forge.Closed) && !l.p.Heard(moved.Feedback) {
		return moved, nil
	}
	if l.pull.State == forge.Closed {
		return protocol.Feedback{}, nil
	}
	if reviews := l.reviews(); len(reviews.Feedback.Reviews) > 0 {
		return reviews, nil
	}
	return l.checks(ctx)
}

func (l looking) feedback(kind beads.FeedbackKind, said string) protocol.Feedback {
	return protocol.Feedback{Feedback: beads.Feedback{Kind: kind, Head: l.pull.Head, Base: l.pull.BaseTip}, Text: said}
}

// reviews makes one revision of all the reviews that are new.
func (l looking) reviews() protocol.Feedback {
	news := l.feedback(beads.ChangesRequested, "")
	var note strings.Builder
	for _, r := range l.pull.Reviews {
		if l.p.Reviewed(r.ID) || note.Len() > maxNote/2 { // A flood of them takes several revisions.
			continue
		}
		news.Feedback.Reviews = append(news.Feedback.Reviews, beads.Review{ID: r.ID, URL: r.URL})
		fmt.Fprintf(&note, "%s has reviewed the pull request.\n\n%s\n\n", r.Author, r.Body)
		for _, c := range r.Comments {
			note.WriteString(lineComment(c))
		}
	}
	news.Text = text.Head(l.mask(strings.TrimSpace(note.String())), maxNote)
	return news
}

func lineComment(c forge.Comment) string {
	if c.Line == 0 {
		return fmt.Sprintf("On %s:\n\n%s\n\n", c.Path, c.Body)
	}
	hunk := strings.Split(strings.TrimRight(c.Hunk, "\n"), "\n")
	hunk = hunk[max(0, len(hunk)-hunkLines):]
	return fmt.Sprintf("On %s:%d, the last of these lines:\n\n%s\n\n%s\n\n", c.Path, c.Line, text.Fence(strings.Join(hunk, "\n")), c.Body)
}

// checks reports the checks that the change has broken, once all have ended.
func (l looking) checks(ctx context.Context) (none protocol.Feedback, _ error) {
	news := l.feedback(beads.ChecksFailed, "")
	if l.p.Heard(news.Feedback) {
		return none, nil
	}
	own, err := l.forge.Checks(ctx, l.pull, l.pull.Head)
	if err != nil || !slices.ContainsFunc(own, is(forge.Failed)) || slices.ContainsFunc(own, is(forge.Pending)) {
		return none, err
	}
	tip, err := l.checksOn(ctx, l.pull.BaseTip)
	before := tip
	if err == nil && l.pull.BaseCommit != l.pull.BaseTip {
		before, err = l.checksOn(ctx, l.pull.BaseCommit)
	}
	if err != nil {
		return none, err
	}
	switch broken, mended, settled := blame(own, before, tip); {
	case !settled:
	case len(broken) > 0:
		return news, l.describe(ctx, broken, &news)
	case mended:
		if moved := l.feedback(beads.BaseMoved, l.pull.Base+" has mended a check that fails on its pull request"); !l.p.Heard(moved.Feedback) {
			return moved, nil
		}
	}
	return none, nil
}

func (l looking) checksOn(ctx context.Context, commit string) ([]forge.Check, error) {
	if commit == "" {
		return nil, nil
	}
	return l.forge.Checks(ctx, l.pull, commit)
}

func is(outcome forge.Outcome) func(forge.Check) bool {
	return func(c forge.Check) bool { return c.Outcome == outcome }
}

// blame returns the checks that fail on a change, and neither on its base as that was before nor on the base's tip.
// Mended reports another that only the tip passes. Nothing is settled while the base has yet to run one that failed.
func blame(own, before, tip []forge.Check) (broken []forge.Check, mended, settled bool) {
	for _, check := range own {
		on := func(checks []forge.Check, outcome forge.Outcome) bool {
			return slices.ContainsFunc(checks, func(c forge.Check) bool { return c.Name == check.Name && c.Outcome == outcome })
		}
		switch {
		case check.Outcome != forge.Failed, on(tip, forge.Failed):
		case on(before, forge.Failed):
			mended = mended || on(tip, forge.Passed)
		case on(before, forge.Pending), on(tip, forge.Pending) && !on(before, forge.Passed):
			return nil, false, false
		case !slices.ContainsFunc(broken, func(c forge.Check) bool { return c.Name == check.Name }):
			broken = append(broken, check)
		}
	}
	return broken, mended, true
}

// describe gives the feedback the failing part of the checks' logs, and a failure whose fingerprint covers them all.
func (l looking) describe(ctx context.Context, broken []forge.Check, news *protocol.Feedback) error {
	var names, logs, told []string
	for i, check := range broken {
		name := text.Head(text.Line(check.Name), 200)
		names = append(names, name)
		if i >= maxLogs {
			continue
		}
		log, err := l.forge.Log(ctx, l.pull, check)
		if err != nil {
			return err
		}
		log = l.mask(log)
		own := escalation.Analyze(escalation.Error, name+" has failed", strings.NewReader(log))
		if !strings.Contains(own.Error, own.Output) {
			own.Error += "\n\nIts output ended with:\n" + own.Output
		}
		logs, told = append(logs, log), append(told, strings.TrimSpace(own.Error+"\n"+text.Line(check.URL)))
	}
	failure := escalation.Analyze(escalation.Error, "the pull request's checks fail: "+text.List(names), strings.NewReader(strings.Join(logs, "\n")))
	if len(names) > maxLogs {
		told = append(told, "These have failed too: "+text.Head(text.List(names[maxLogs:]), 2000))
	}
	news.Feedback.Failure, news.Text = &failure, strings.Join(told, "\n\n")
	return nil
}
