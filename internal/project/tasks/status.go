package tasks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// dropped is the status of work that is not wanted any more. Such an entry is left out.
const dropped Status = "dropped"

var (
	// statusWords are in the form that [plain] gives.
	statusWords = vocabulary(map[Status]string{
		Open: `todo open pending inprogress new ready planned planning backlog queued next active started doing wip ongoing draft proposed
			approved accepted notstarted notyet notdone notimplemented notcomplete incomplete unstarted partial partially review inreview
			needsreview testing intesting failed failing reopened indevelopment running`,
		Done:    `done closed complete completed finished implemented resolved fixed merged shipped released delivered verified passed passing pass passes`,
		Blocked: `blocked deferred onhold hold paused postponed waiting stuck icebox later someday future`,
		dropped: `cancelled canceled skipped skip wontdo wontfix dropped obsolete superseded duplicate removed abandoned rejected deprecated archived`,
	})
	// statusSigns stand for a status in a box, in a heading, or in place of a word.
	statusSigns = vocabulary(map[Status]string{
		Open:    `- ~ / > . * 🔄 ⏳ 🚧 ⬜ ☐ 🔲 🟡`,
		Done:    `x X v V ✓ ✔ ✅ ☑ √`,
		Blocked: `! ⛔ 🚫 ⏸`,
	})
	letters = regexp.MustCompile(`\pL+`)
	// leadingPhrase finds the words of "**In progress** (since Monday)".
	leadingPhrase = regexp.MustCompile(`^[^\pL\n]*(\pL+(?:[ _'’-]\pL+)*)`)
)

func vocabulary[T comparable](meanings map[T]string) map[string]T {
	all := map[string]T{}
	for meaning, words := range meanings {
		for word := range strings.FieldsSeq(words) {
			all[word] = meaning
		}
	}
	return all
}

// findStatus returns the status that s starts with, and the bounds of its words.
// If there is none, the status is "" and the bounds are those of the words that s does start with.
func findStatus(s string) (status Status, start, end int) {
	phrase := leadingPhrase.FindStringSubmatchIndex(s)
	if phrase == nil {
		return "", 0, 0
	}
	start, end = phrase[2], phrase[3]
	for _, word := range slices.Backward(letters.FindAllStringIndex(s[start:end], -1)) {
		if status, known := statusWords[plain(s[start:start+word[1]])]; known {
			return status, start, start + word[1]
		}
	}
	return "", start, end
}

// findSign returns the status of the first emoji or tick in s that stands for one, and its bounds.
func findSign(s string) (status Status, start, end int) {
	for i, c := range s {
		if status, known := statusSigns[string(c)]; known && c >= utf8.RuneSelf {
			return status, i, i + utf8.RuneLen(c)
		}
	}
	return "", 0, 0
}

// setStatus gives e a status that was read from word.
func (e *entry) setStatus(status Status, word string) {
	if status == dropped {
		e.omitted = fmt.Sprintf("its status is %q", word)
	} else {
		e.Status = status
	}
}

// doneLike returns the word "done" in the letter case of another word.
func doneLike(word string) string {
	switch word {
	case strings.ToLower(word):
		return "done"
	case strings.ToUpper(word):
		return "DONE"
	default:
		return "Done"
	}
}
