package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// maxTypo is the length past which a word is not taken for a misspelling.
const maxTypo = 200

// Suggest returns `; did you mean "x"?` for the known word closest to typed,
// or "" if none is close. It is made to end an error message.
func Suggest[S ~string](typed string, known []S) string {
	if len(typed) > maxTypo {
		return ""
	}
	typed = strings.ToLower(typed)
	best, least := "", max(1, utf8.RuneCountInString(typed)/3)+1
	for _, word := range known {
		if d := distance(typed, strings.ToLower(string(word))); d < least {
			best, least = string(word), d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// Choices is Suggest, but lists the known words when none is close.
func Choices[S ~string](typed string, known []S) string {
	if hint := Suggest(typed, known); hint != "" || len(known) == 0 {
		return hint
	}
	return "; expected one of " + List(known)
}

// distance is the edit distance, with two swapped letters counted as one slip.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(sorted(a), sorted(b)) {
		return 1
	}
	return d
}

func sorted(s string) []rune {
	return slices.Sorted(slices.Values([]rune(s)))
}
