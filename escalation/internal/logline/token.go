package logline

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type shape uint8

const (
	none   shape = iota // beyond the line's ends
	mark                // a run of one punctuation mark or symbol
	word                // also a dotted or hyphenated name, or a path
	number              // 12 or 1.5
	stamp               // a date, a time, or numbers joined by colons
)

type token struct {
	text   string
	gap    int // the white space before it
	traits trait
	shape  shape
	char   byte // the mark, if it is a single ASCII one
	digits bool // it holds a digit
	masked bool // it is noise
}

// is reports whether the token is a word with any of the traits.
func (t *token) is(traits trait) bool { return t.traits&traits != 0 }

// in reports whether the token is a single one of the ASCII marks.
func (t *token) in(marks string) bool { return t.char != 0 && strings.IndexByte(marks, t.char) >= 0 }

// joins reports whether the token is one of the marks, with no space before it.
func (t *token) joins(marks string) bool { return t.gap == 0 && t.in(marks) }

// at returns token i, or one of shape none.
func (p *parser) at(i int) *token {
	if i < 0 || i >= len(p.tokens) {
		return &p.edge
	}
	return &p.tokens[i]
}

func (p *parser) tokenize(s string) {
	p.tokens, p.traits, p.first = p.tokens[:0], 0, -1
	for gap := 0; s != ""; {
		if n := spaceLen(s); n > 0 {
			gap, s = gap+1, s[n:]
			continue
		}
		t := scan(s)
		t.gap = gap
		if t.shape == word {
			t.traits = traitsOf(t.text) | phraseTraits(t.text, s[len(t.text):])
			p.traits |= t.traits
			if p.first < 0 {
				p.first = len(p.tokens)
			}
		}
		p.tokens = append(p.tokens, t)
		gap, s = 0, s[len(t.text):]
	}
}

// spaceLen measures a space at the start of s. An escaped newline or tab is
// one too, so that output quoted in JSON reads as it would outside.
func spaceLen(s string) int {
	switch {
	case s[0] <= ' ':
		return 1
	case s[0] != '\\' && s[0] < utf8.RuneSelf:
		return 0
	case strings.HasPrefix(s, `\n`), strings.HasPrefix(s, `\t`), strings.HasPrefix(s, "\u00a0"), strings.HasPrefix(s, "·"):
		return 2
	default:
		return 0
	}
}

// scan returns the token that s begins with.
func scan(s string) token {
	if n := stampLen(s); n > 0 {
		return token{text: s[:n], shape: stamp, digits: true}
	}
	n := wordLen(s)
	if n == 0 || s[0] == '_' && strings.Trim(s[:n], "_") == "" {
		_, size := utf8.DecodeRuneInString(s)
		for n = size; strings.HasPrefix(s[n:], s[:size]) && strings.IndexByte(`()[]{}"'`, s[0]) < 0; {
			n += size
		}
		if n == 1 {
			return token{text: s[:1], shape: mark, char: s[0]}
		}
		return token{text: s[:n], shape: mark}
	}
	if d := numberLen(s); d == n || d > 0 && s[d] == '/' && !startsWithDigit(s[d+1:]) {
		return token{text: s[:d], shape: number, digits: true} // a path may follow a port
	}
	return token{text: s[:n], shape: word, digits: hasDigit(s[:n])}
}

// wordLen measures a run of letters and digits, with the marks that join them
// into names and paths.
func wordLen(s string) int {
	end, path := 0, false
	for i := 0; i < len(s); {
		c, size := s[i], 1
		switch {
		case isLetter(c) || isDigit(c) || c == '_':
			end = i + 1
		case c == '/':
			end, path = i+1, true
		case c >= utf8.RuneSelf:
			var r rune
			r, size = utf8.DecodeRuneInString(s[i:])
			if !unicode.IsLetter(r) {
				return end
			}
			end = i + size
		case end > 0 && (c == '-' || c == '.' || path && c == '@') && (path || s[i-1] != '.'):
		default:
			return end
		}
		i += size
	}
	return end
}

const (
	datePattern = `\d{4}-\d\d-\d\d|\d{4}/\d\d/\d\d|\d\d?/\d\d?/\d{4}|\d\d/\d\d/\d\d|\d\d\.\d\d\.\d{4}|` +
		`\d\d/[A-Za-z]{3}/\d{4}|\d\d-[A-Za-z]{3}-\d{4}|\d{8}T\d{6}Z?`
	// clockPattern is numbers joined by colons, with any fraction and zone.
	clockPattern = `\d+(?::\d+)+(?:\.\d+|,\d{3,})?(?:Z|[+-]\d\d:\d\d| ?[+-]\d{4})?`
)

var stampPattern = regexp.MustCompile(`^(?:(?:` + datePattern + `)(?:[T :]` + clockPattern + `)?|` + clockPattern + `)`)

// stampLen measures a date, a time or both at the start of s.
func stampLen(s string) int {
	const longest = 64
	if n := digitsLen(s); n == 0 || n == len(s) || strings.IndexByte("-/.:T", s[n]) < 0 {
		return 0
	}
	found := stampPattern.FindString(s[:min(len(s), longest)])
	if n := len(found); n < len(s) && isAlnum(s[n]) && !strings.Contains(found, ":") { // a name that begins with a date
		return 0
	}
	return len(found)
}

// fits reports whether s begins like the pattern, in which 0 stands for a
// digit, a for a letter and x for a hexadecimal digit.
func fits(s, pattern string) bool {
	if len(s) < len(pattern) {
		return false
	}
	for i := range len(pattern) {
		c, want := s[i], pattern[i]
		if c != want && (want != '0' || !isDigit(c)) && (want != 'a' || !isLetter(c)) && (want != 'x' || !isHex(c)) {
			return false
		}
	}
	return true
}

func numberLen(s string) int {
	n := digitsLen(s)
	if n > 0 && fits(s[n:], ".0") {
		n += 1 + digitsLen(s[n+1:])
		if fits(s[n:], "e-0") || fits(s[n:], "E-0") {
			n += 2 + digitsLen(s[n+2:])
		}
	}
	return n
}

func digitsLen(s string) int { return span(s, isDigit) }

// span measures the start of s whose bytes are all of one class.
func span(s string, class func(byte) bool) int {
	n := 0
	for n < len(s) && class(s[n]) {
		n++
	}
	return n
}

func all(s string, class func(byte) bool) bool { return s != "" && span(s, class) == len(s) }

func hasDigit(s string) bool        { return span(s, func(c byte) bool { return !isDigit(c) }) < len(s) }
func hasUpper(s string) bool        { return span(s, func(c byte) bool { return !isUpper(c) }) < len(s) }
func startsWithDigit(s string) bool { return s != "" && isDigit(s[0]) }

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
