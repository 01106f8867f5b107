package tasks

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// unranked is the urgency of a task that states no priority.
const unranked = math.MaxFloat64

// The properties that Markdown bullets and JSON keys can both give.
const (
	keyStatus    = "status"
	keyDepends   = "depends"
	keyReference = "prdreference"
	keyTouches   = "touches"
	keyRoles     = "roles"
	keyHints     = "hints"
	keyPriority  = "priority"
)

var (
	synonyms = map[string]string{
		"dependson": keyDepends, "dependencies": keyDepends, "blockedby": keyDepends,
		"prd": keyReference, "prdref": keyReference, "prdreferences": keyReference,
		"role": keyRoles, "hint": keyHints,
	}
	statusWords = map[string]Status{
		"todo": Open, "open": Open, "pending": Open, "inprogress": Open,
		"done": Done, "closed": Done, "complete": Done, "completed": Done,
		"blocked": Blocked, "deferred": Blocked,
	}
	priorityWords = map[string]float64{"critical": 0, "high": 1, "medium": 2, "low": 3}

	// listItem is a run up to a comma, where commas in braces or brackets do not count.
	listItem = regexp.MustCompile(`(?:\{[^{}]*\}|\([^()]*\)|[^,;\n])+`)
	remark   = regexp.MustCompile(`(?:^|\s)\([^()]*\)(?:\s|$)`)
	link     = regexp.MustCompile(`\[([^\[\]]*)\]\([^()]*\)`)
	codeSpan = regexp.MustCompile("`([^`]+)`")
)

// plain returns only the letters and digits of s, in lower case.
func plain(s string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, s)
}

// keyOf gives one spelling for "Depends on", "dependsOn" and "depends_on".
func keyOf(name string) string {
	key := plain(name)
	if usual, ok := synonyms[key]; ok {
		return usual
	}
	return key
}

// isNone reports whether s is a way to leave a value empty.
func isNone(s string) bool {
	return slices.Contains([]string{"", "none", "n/a", "-", "–", "—", "[]"}, strings.Trim(fold(s), " ()_.`")) || s == "*none*"
}

// splitList reads "a, `b` (new)" as a and b.
func splitList(s string) (items []string) {
	for _, item := range listItem.FindAllString(link.ReplaceAllString(s, "$1"), -1) {
		if spans := codeSpan.FindAllStringSubmatch(item, -1); spans != nil {
			for _, span := range spans {
				items = append(items, span[1])
			}
		} else if bare := oneLine(remark.ReplaceAllString(item, " ")); !isNone(bare) {
			items = append(items, bare)
		}
	}
	return items
}

// splitIDs is splitList for ids, which "and" or a space may also part.
func splitIDs(s string) (ids []string) {
	for _, item := range splitList(s) {
		if id, _ := splitID(item); id != "" {
			item = id
		}
		for word := range strings.FieldsSeq(item) {
			word = strings.Trim(word, "*[]#.&")
			if word != "" && fold(word) != "and" && fold(word) != "task" {
				ids = append(ids, word)
			}
		}
	}
	return ids
}

// parsePriority reads 2, P2 or a word such as high.
func parsePriority(s string) (urgency float64, ok bool) {
	if isNone(s) {
		return unranked, true
	}
	word := strings.Trim(fold(strings.Fields(s + " ?")[0]), "*_`")
	if named, known := priorityWords[word]; known {
		return named, true
	}
	urgency, err := strconv.ParseFloat(strings.TrimPrefix(word, "p"), 64)
	return urgency, err == nil && !math.IsNaN(urgency)
}

func (r *reader) setPriority(d *document, offset int, e *entry, value string) {
	var ok bool
	e.urgency, ok = parsePriority(value)
	if !ok {
		r.failAt(d, offset, "unknown priority %q; expected a number, critical, high, medium or low", value)
	}
}
