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
	// keyDependants is the reverse of keyDepends, and no misspelling of it.
	keyDependants = "dependents"
)

var (
	synonyms = map[string]string{
		"dependson": keyDepends, "dependencies": keyDepends, "blockedby": keyDepends, "dependency": keyDepends, "deps": keyDepends,
		"prd": keyReference, "prdref": keyReference, "prdreferences": keyReference,
		"role": keyRoles, "hint": keyHints,
	}
	priorityWords = vocabulary(map[float64]string{
		0: "critical urgent highest blocker blocking immediate",
		1: "high must mvp essential required core important major",
		2: "medium med normal moderate should",
		3: "low could nice optional minor",
		4: "lowest trivial backlog future someday won wont",
	})
	// priorityNumber matches "2", "P2" and the start of "P0-Critical".
	priorityNumber = regexp.MustCompile(`^[^\pL\pN-]*(?:p|priority|phase|tier)?[ -]??(-?\d+(?:\.\d+)?)`)
	// rangeWord joins the two ends of a range of ids.
	rangeWord = regexp.MustCompile(`(\d) *(?:–|\.\.+| through | to ) *(?:[Tt]ask +)?([\pL-]*\d)`)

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
	for _, item := range splitList(rangeWord.ReplaceAllString(s, "$1-$2")) {
		if id, _ := splitID(item); id != "" {
			item = id
		}
		for word := range strings.FieldsSeq(item) {
			word = strings.Trim(word, "*_[]()#.:&+")
			if !slices.Contains([]string{"", "and", "task", "tasks", "story", "stories", "step", "steps"}, fold(word)) {
				ids = append(ids, word)
			}
		}
	}
	return ids
}

// setPriority reads 2, P2, P0-Critical or a word such as high, and reports whether it could.
func (e *entry) setPriority(s string) (ok bool) {
	if isNone(s) {
		return true
	}
	if match := priorityNumber.FindStringSubmatch(strings.Replace(fold(s), "p-", "p", 1)); match != nil {
		e.urgency, _ = strconv.ParseFloat(match[1], 64) // The pattern admits only numbers.
		return true
	}
	for _, word := range letters.FindAllString(fold(s), 2) {
		if urgency, known := priorityWords[word]; known {
			e.urgency = urgency
			return true
		}
	}
	return false
}
