// Package secret masks the values of secret variables in what is logged or stored.
package secret

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	// minLength keeps values such as "true" from being masked wherever they occur.
	minLength = 8
	// minListedLength is the same for a variable that the user has listed.
	minListedLength = 4
)

var suffixes = []string{"KEY", "TOKEN", "SECRET", "PASSWORD"}

// Masker replaces secrets by their variables' names. The zero value knows none.
type Masker struct {
	// values are longest first, so that one which starts with another is masked whole.
	values [][]byte
	// names maps each value to its variable.
	names    map[string]string
	replacer *strings.Replacer
}

// New finds the secrets among NAME=VALUE entries: the variables that are listed, and
// the variables whose names end in KEY, TOKEN, SECRET or PASSWORD.
func New(env, listed []string) Masker {
	names := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		least := minLength
		if slices.Contains(listed, name) {
			least = minListedLength
		} else if !slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(strings.ToUpper(name), s) }) {
			continue
		}
		for _, form := range forms(value) {
			if len(form) >= least && names[form] == "" {
				names[form] = name
			}
		}
	}
	var (
		m     Masker
		pairs []string
	)
	for _, value := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		m.values, pairs = append(m.values, []byte(value)), append(pairs, value, "[masked:"+names[value]+"]")
	}
	m.names, m.replacer = names, strings.NewReplacer(pairs...)
	return m
}

// forms returns how a value can show in output, which is read line by line: as
// each of its lines, and as those lines stand in an agent's JSON.
func forms(value string) (all []string) {
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		all = append(all, line)
		for _, html := range []bool{false, true} {
			var quoted strings.Builder
			encoder := json.NewEncoder(&quoted)
			encoder.SetEscapeHTML(html)
			_ = encoder.Encode(line) // Any string can be encoded.
			all = append(all, quoted.String()[1:quoted.Len()-len("\"\n")])
		}
	}
	return all
}

// String returns s with its secrets masked.
func (m Masker) String(s string) string {
	if len(m.values) == 0 {
		return s
	}
	return m.replacer.Replace(s)
}

// Tail is String for the end of a longer text, which may start in the middle of a secret.
func (m Masker) Tail(s string) string {
	for _, value := range m.values {
		for cut := 1; cut <= len(value)-minListedLength; cut++ {
			if rest, found := strings.CutPrefix(s, string(value[cut:])); found {
				return m.String(string(value)) + m.String(rest)
			}
		}
	}
	return m.String(s)
}

// Bytes is String for output in bulk. It returns p itself if that contains no secret.
func (m Masker) Bytes(p []byte) []byte {
	if !slices.ContainsFunc(m.values, func(value []byte) bool { return bytes.Contains(p, value) }) {
		return p
	}
	return []byte(m.replacer.Replace(string(p)))
}

// Longest returns the length of the longest secret. Text that is masked in
// pieces must overlap by that much.
func (m Masker) Longest() int {
	if len(m.values) == 0 {
		return 0
	}
	return len(m.values[0])
}

// Find returns the secrets that p holds, as a map from each value to its variable's name.
func (m Masker) Find(p []byte) map[string]string {
	found := map[string]string{}
	for _, value := range m.values {
		if bytes.Contains(p, value) {
			found[string(value)] = m.names[string(value)]
		}
	}
	return found
}
