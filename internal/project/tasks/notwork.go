package tasks

import (
	"regexp"
	"slices"
	"strings"
)

// Why a box is no task.
const (
	whyLegend      = "it explains a mark"
	whyPlaceholder = "it is a placeholder"
	whyStruckOut   = "it is struck out"
)

var (
	placeholder = regexp.MustCompile(`^(?:|n a|tb[adc]|todo|empty|placeholder|(?:none|nothing)(?: (?:yet|here|currently|so far|for now|right now|at \w+ \w+|` +
		`identified|pending|remaining|in progress))*|no (?:\w+ )?(?:tasks?|items?|blockers?|issues?|bugs?)(?: (?:yet|currently|remaining|in progress))*|` +
		`(?:add )?(?:your |more |new )?(?:tasks?|items?) (?:go |goes )?here|task (?:description|name|title))$`)
	// templateSlot matches "[Task name]" and "<what to do>".
	templateSlot = regexp.MustCompile(`^(?:\[[^\]]*\]|<[^>/]*>|\{\{.*\}\})$`)
	explanation  = regexp.MustCompile(`^\s*(?:=|(?:\w+ )?(?:means?|indicates?|denotes?) )`)
	aside        = regexp.MustCompile(`\([^()]*\)`)

	// notWork matches the words of headings whose boxes are not work for an agent, each with the reason.
	notWork = []struct {
		heading *regexp.Regexp
		why     string
	}{
		{regexp.MustCompile(`^(?:(?:status|task|progress) )?(?:legend|key)$|^(?:status (?:markers|indicators)|notation)$`), whyLegend},
		{regexp.MustCompile(`^(?:\w+ ){0,2}(?:(?:acceptance|success|exit|completion|done|verification|validation|release) (?:criteria|criterion|metrics)|` +
			`definition of (?:done|ready)|quality gates?)(?: .*)?$|^(?:acceptance|criteria|ac|dod|done when|acceptance (?:tests?|checks?))$`), "it is a criterion"},
		{regexp.MustCompile(`^(?:\w+ )?manual (?:\w+ )?(?:tests?|testing|checks?|verification|validation|qa|steps|review)(?: .*)?$|^(?:final |post \w+ )?verification(?: steps)?$|` +
			`^(?:\w+ ){0,2}(?:verification|validation|review|qa|testing|test|quality|completeness|acceptance|commit|merge|pr) checklist$|` +
			`^(?:post completion|constitution check|sign off|checkpoint)$`), "it is a check, and no work"},
		{regexp.MustCompile(`^(?:out of scope|non goals|not planned|won t (?:do|fix)|cancell?ed|rejected)$`), "it is not to be done"},
		{regexp.MustCompile(`^(?:open|unresolved) questions$`), "it is a question"},
	}
	// criterionID matches the series in which criteria and requirements are numbered.
	criterionID = regexp.MustCompile(`^(?:ac|at|sc|fr|nfr|req|dod|chk|tc)\b|^(?:ac|sc|fr|nfr|req|chk|tc)\d`)
)

// bareWords returns the letters of s in lower case, with a space between words.
func bareWords(s string) string { return strings.Join(letters.FindAllString(fold(s), -1), " ") }

// isLegend reports whether the words after a box only say what its mark means.
func isLegend(words string) bool {
	status := statusWords[plain(aside.ReplaceAllString(words, ""))]
	// Some names of a status are work too.
	return explanation.MatchString(words) || status != "" && !slices.Contains([]string{"testing", "review", "planning", "draft"}, plain(words))
}

func isStruckOut(words string) bool { return strings.HasPrefix(strings.TrimLeft(words, "*_ "), "~~") }

// whyNoItem says why a box stands for nothing that could be ticked, or returns "". Title is its words without their id.
func whyNoItem(b box, title string) string {
	switch {
	case strings.TrimSpace(b.mark) == "P" || isLegend(b.words):
		return whyLegend
	case isStruckOut(b.words) || isStruckOut(title):
		return whyStruckOut
	case placeholder.MatchString(bareWords(b.words)) && !strings.ContainsAny(b.words, "0123456789") || templateSlot.MatchString(b.words):
		return whyPlaceholder
	}
	if whyNoWork(b) == whyLegend {
		return whyLegend
	}
	return ""
}

// whyNoWork says why the place where a box stands makes it no task, or returns "".
func whyNoWork(b box) string {
	for _, heading := range append([]string{b.label}, b.path...) {
		if heading == "" || phaseHeading.MatchString(heading) && !strings.Contains(fold(heading), "criteria") {
			continue
		}
		words := bareWords(aside.ReplaceAllString(heading, ""))
		for _, kind := range notWork {
			if kind.heading.MatchString(words) {
				return kind.why
			}
		}
	}
	return ""
}
