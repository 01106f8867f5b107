package gitflow

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const (
	maxSubject = 72
	maxBody    = 4 << 10
)

var (
	// labelled is a subject with a label of its own, which is kept as the agent wrote it.
	labelled = regexp.MustCompile(`^[a-z]+(\([^)]*\))?!?: `)
	// conventional is a subject of Conventional Commits, with one of the usual types.
	conventional = regexp.MustCompile(`^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^)]*\))?!?: \S`)
	mends        = regexp.MustCompile(`(?i)^(fix|mend|correct|repair)`)
)

// followConvention reports whether most of a repository's recent subjects are conventional.
func followConvention(subjects []string) bool {
	n := 0
	for _, subject := range subjects {
		if conventional.MatchString(subject) {
			n++
		}
	}
	return 2*n > len(subjects)
}

// words are what a step's commit says.
type words struct {
	job *protocol.Job
	// first is the summary's first line, or what stands in for it. It may be "".
	first, rest string
	// folded lists the subjects of the agent's own commits.
	folded string
}

func wordsOf(job *protocol.Job, summary, folded string) words {
	w := words{job: job, folded: folded}
	w.first, w.rest, _ = strings.Cut(strings.TrimSpace(text.Printable(summary)), "\n")
	switch {
	case job.Step.Kind() == workflows.RunStep:
		w.first, w.rest = launch.Brief(job.Step.Run), ""
	case w.first == "" && job.Task != nil:
		w.first = text.Line(job.Task.Title)
	}
	return w
}

// scripted reports that first is a script, and no sentence.
func (w words) scripted() bool { return w.job.Step.Kind() == workflows.RunStep }

// under returns the subject and the body, which has the first line again if the subject must be cut.
func (w words) under(subject string) (_, body string) {
	body = w.rest
	if len(subject) > maxSubject && !w.scripted() {
		body = w.first + "\n" + w.rest
	}
	return text.Head(subject, maxSubject), strings.TrimSpace(text.Head(strings.TrimSpace(body), maxBody) + "\n\n" + w.folded)
}

// plain labels the commit with its step.
func (w words) plain() (subject, body string) {
	if !w.scripted() && labelled.MatchString(w.first) {
		return w.under(w.first)
	}
	return w.under(strings.TrimSuffix(w.job.Step.ID+": "+w.first, ": "))
}

// kind returns the type of Conventional Commits that the work is taken to have.
func (w words) kind() string {
	switch {
	case w.scripted() || w.job.Step.Gate != nil || w.job.Step.Kind() == workflows.LandStep && w.folded == "":
		return "chore"
	case mends.MatchString(w.first):
		return "fix"
	default:
		return "feat"
	}
}

// bare returns the first line without a label.
func (w words) bare() string {
	if w.scripted() {
		return "run " + w.job.Step.ID
	}
	return cmp.Or(labelled.ReplaceAllString(w.first, ""), w.job.Step.ID)
}

// conventional also keeps to commitlint's usual rules: no capital first, no full stop last, no long line.
func (w words) conventional() (subject, body string) {
	label := w.kind() + ": "
	if !w.scripted() && conventional.MatchString(w.first) {
		label = labelled.FindString(w.first)
	}
	bare := w.bare()
	initial, size := utf8.DecodeRuneInString(bare)
	subject, body = w.under(label + string(unicode.ToLower(initial)) + bare[size:])
	return strings.TrimRight(subject, ". "), ansi.Wrap(body, maxSubject, "")
}

// configured fills the configuration's template.
func (w words) configured(template string) (subject, body string) {
	var task string
	if w.job.Task != nil {
		task = text.Line(w.job.Task.ID)
	}
	fields := strings.NewReplacer("{{summary}}", w.bare(), "{{step}}", w.job.Step.ID, "{{task}}", task, "{{type}}", w.kind())
	return w.under(strings.TrimSpace(fields.Replace(template)))
}
