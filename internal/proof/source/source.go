// Package source reads program text as far as that can be done without a parser
// for each language: it tells code from comments and strings, and cuts it into tokens.
package source

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Language is a family of languages that write comments and strings alike.
type Language int

// The languages. Plain is any file that is no program.
const (
	Plain Language = iota
	Go
	JavaScript
	Python
	Rust
	// Braced is any other language with C's comments, and Scripted any other with the shell's.
	Braced
	Scripted
)

var extensions = map[Language]string{
	Go:         ".go",
	JavaScript: ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte",
	Python:     ".py .pyi",
	Rust:       ".rs",
	Braced:     ".java .kt .scala .groovy .cs .swift .dart .php .zig .c .h .cc .cpp .cxx .hpp .m",
	Scripted:   ".rb .ex .exs .sh .bash .bats .pl .pm .r .jl",
}

// LanguageOf goes by a file's extension.
func LanguageOf(file string) Language {
	extension := strings.ToLower(path.Ext(file))
	for language, list := range extensions {
		if slices.Contains(strings.Fields(list), extension) {
			return language
		}
	}
	return Plain
}

// A string in plain quotes ends with its line, so that a stray quote, as in a regular expression, hides little.
const (
	slashComment = `//.*|/\*(?s:.*?)\*/`
	hashComment  = `\B#.*`
	doubleQuoted = `"(?:\\.|[^"\\\n])*"`
	singleQuoted = `'(?:\\.|[^'\\\n])*'`
	tripleQuoted = `"""(?s:.*?)"""|'''(?s:.*?)'''`
)

// lexers match a comment as their first group, a string as their second, a number as their third, and else any other token.
var lexers = map[Language]*regexp.Regexp{
	Plain:      lexer(`^\b\B`, doubleQuoted),
	Go:         lexer(slashComment, "`[^`]*`", doubleQuoted, singleQuoted),
	JavaScript: lexer(slashComment, "`(?:\\\\(?s:.)|[^`\\\\])*`", doubleQuoted, singleQuoted),
	Python:     lexer(`#.*`, `[rbuf]{0,2}(?:`+tripleQuoted+`|`+doubleQuoted+`|`+singleQuoted+`)`),
	Rust:       lexer(slashComment, `b?r#+"(?s:.*?)"#+`, `b?r"[^"]*"`, `b?"(?:\\(?s:.)|[^"\\])*"`, `'(?:\\[^']+|\\'|[^'\\\n])'`),
	Braced:     lexer(slashComment, tripleQuoted, doubleQuoted, singleQuoted),
	Scripted:   lexer(hashComment, doubleQuoted, singleQuoted),
}

func lexer(comment string, quoted ...string) *regexp.Regexp {
	return regexp.MustCompile(`(` + comment + `)|(` + strings.Join(quoted, "|") + `)|(\d\w*(?:\.\d\w*)?)|[\pL_$][\pL\d_$]*|[=!]==?|[<>:]=|[=-]>|&&|\|\||::|\\.|\S`)
}

// Kind is what a token is.
type Kind int

// The kinds of token.
const (
	Word Kind = iota
	Number
	String
	Symbol
)

// Token is a piece of code. Comments are no tokens.
type Token struct {
	Kind Kind
	// Text is a string's content without its quotes, so that their style does not matter.
	Text string
	// Start and End are offsets in the file, and Line counts from 1.
	Start, End, Line int
}

// Literal reports whether the token is a number or a string.
func (t Token) Literal() bool { return t.Kind == Number || t.Kind == String }

// Is reports whether the token is one of the words or symbols.
func (t Token) Is(texts ...string) bool { return !t.Literal() && slices.Contains(texts, t.Text) }

// File is a file's text, read.
type File struct {
	Language Language
	Text     string
	// Code is Text with its comments blanked out, Bare is Code with the content of its strings
	// blanked out too, and Comments is Text with all else blanked out. Offsets are the same in all.
	Code, Bare, Comments string
	Tokens               []Token
}

var wordStart = regexp.MustCompile(`^[\pL_$]`)

// Read reads the text of the file with that name.
func Read(name, text string) *File {
	f := &File{Language: LanguageOf(name), Text: text}
	code, bare, comments := []byte(text), []byte(text), []byte(text)
	blank(comments)
	line, counted := 1, 0
	for _, m := range lexers[f.Language].FindAllStringSubmatchIndex(text, -1) {
		start, end := m[0], m[1]
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		token := Token{Kind: Symbol, Text: text[start:end], Start: start, End: end, Line: line}
		switch {
		case m[2] >= 0:
			blank(code[start:end])
			blank(bare[start:end])
			copy(comments[start:], token.Text)
			continue
		case m[4] >= 0:
			blank(bare[start+1 : end-1])
			token.Kind, token.Text = String, unquote(token.Text)
		case m[6] >= 0:
			token.Kind = Number
		case wordStart.MatchString(token.Text):
			token.Kind = Word
		}
		f.Tokens = append(f.Tokens, token)
	}
	f.Code, f.Bare, f.Comments = string(code), string(bare), string(comments)
	return f
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}

var quoteEscapes = strings.NewReplacer(`\"`, `"`, `\'`, `'`)

func unquote(literal string) string {
	literal = strings.Trim(strings.TrimLeft(literal, "rbuf"), "#")
	width := 1
	if len(literal) >= 6 && strings.HasPrefix(literal, strings.Repeat(literal[:1], 3)) {
		width = 3
	}
	return quoteEscapes.Replace(literal[width : len(literal)-width])
}

// LineAt returns the number and the trimmed text of the line that holds an offset.
func (f *File) LineAt(offset int) (number int, text string) {
	start := strings.LastIndexByte(f.Text[:offset], '\n') + 1
	text, _, _ = strings.Cut(f.Text[start:], "\n")
	return strings.Count(f.Text[:start], "\n") + 1, strings.TrimSpace(text)
}

// Has reports whether the code uses a name.
func (f *File) Has(name string) bool { return f.Count(name) > 0 }

// Count returns how often the code uses a name.
func (f *File) Count(name string) (n int) {
	for _, t := range f.Tokens {
		if t.Is(name) {
			n++
		}
	}
	return n
}

// Essence returns tokens as one text that formatting does not change.
func Essence(tokens []Token) string {
	var b strings.Builder
	for _, t := range tokens {
		switch {
		case t.Kind == String:
			b.WriteString(strconv.Quote(t.Text) + " ")
		case !t.Is(",", ";"):
			b.WriteString(t.Text + " ")
		}
	}
	return b.String()
}

// Closer returns the index of the bracket that closes the one at open, or that of the last token.
func Closer(tokens []Token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		if depth += tokens[i].Nesting(); depth <= 0 {
			return i
		}
	}
	return len(tokens) - 1
}

// Nesting is 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func (t Token) Nesting() int {
	switch {
	case t.Is("(", "[", "{"):
		return 1
	case t.Is(")", "]", "}"):
		return -1
	default:
		return 0
	}
}

// From returns the index of the first token that starts at or after an offset.
func (f *File) From(offset int) int {
	i, _ := slices.BinarySearchFunc(f.Tokens, offset, func(t Token, offset int) int { return t.Start - offset })
	return i
}
