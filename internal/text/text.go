// Package text makes users' and agents' words safe to show, and fits them to a size.
package text

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Printable returns s with nothing left that could drive a terminal. Colour
// codes are dropped, newlines and tabs stay, and other control characters are
// spelled out.
func Printable(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
		return s
	}
	var b strings.Builder
	for _, r := range withoutColour(strings.ReplaceAll(s, "\r\n", "\n")) {
		switch {
		case r == '\n' || r == '\t':
			b.WriteRune(r)
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\x%02x`, r)
		case unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// withoutColour drops the codes that set a colour or erase within the line.
// Unlike [ansi.Strip] it leaves all other codes, for the reader to be shown.
func withoutColour(s string) string {
	var b strings.Builder
	for {
		start := strings.IndexByte(s, ansi.ESC)
		if start < 0 {
			return b.String() + s
		}
		code, _, size, _ := ansi.DecodeSequence(s[start:], ansi.NormalState, nil)
		b.WriteString(s[:start])
		if !ansi.HasCsiPrefix(code) || !strings.HasSuffix(code, "m") && !strings.HasSuffix(code, "K") {
			b.WriteByte(ansi.ESC)
			size = 1
		}
		s = s[start+size:]
	}
}

// Line returns s as one printable line, its own lines joined by " | ".
func Line(s string) string {
	var parts []string
	for line := range strings.Lines(Printable(s)) {
		line = strings.Join(strings.Fields(line), " ")
		if line != "" {
			parts = append(parts, line)
		}
	}
	return strings.Join(parts, " | ")
}

// Head returns the first limit bytes of s at most, and "…" if there were more.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "…"
}

// Indent puts prefix before each line of s.
func Indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n"+prefix)
}

// Fence returns s as a Markdown code block that nothing in s can end.
func Fence(s string) string {
	fence := "```"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence + "\n" + strings.TrimRight(s, "\n") + "\n" + fence
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./@%+=:,-]+$`)

// ShellWord returns s as one word of a POSIX shell command.
func ShellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Count returns "1 step" or "2 steps".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins words with commas.
func List[S ~string](words []S) string {
	plain := make([]string, len(words))
	for i, w := range words {
		plain[i] = string(w)
	}
	return strings.Join(plain, ", ")
}

// Words returns the runs of letters and digits in s, in capitals.
func Words(s string) []string {
	return strings.FieldsFunc(strings.ToUpper(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Decode returns a file's content as UTF-8, going by its byte-order mark if it has one.
func Decode(content []byte) string {
	decoded, _, _ := transform.Bytes(encoding.BOMOverride(transform.Nop), content) // What is malformed is replaced.
	return strings.ToValidUTF8(string(decoded), "\uFFFD")
}
