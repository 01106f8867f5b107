package workflows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

const maxFileSize = 4 << 20

// parse reads the decoder's file and returns its one YAML document, or nil
// after noting why it could not. An empty file is a null node.
func (d *decoder) parse() *yaml.Node {
	source, err := readText(d.files, d.file)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		d.problems = append(d.problems, Error{File: d.file, Message: err.Error()})
		return nil
	}
	d.lines = strings.Split(string(source), "\n")
	for i, line := range d.lines {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			d.failAt(i+1, 1, "this line is not UTF-8 text; save the file as UTF-8")
			return nil
		}
	}

	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag, Line: 1, Column: 1}
	documents := yaml.NewDecoder(bytes.NewReader(fitForYAML(source)))
	for {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			d.syntaxError(err)
			return nil
		case isNull(document.Content[0]):
		case isNull(root):
			root = document.Content[0]
		default:
			d.fail(&document, "a second YAML document starts here; put each workflow in a file of its own")
			return nil
		}
	}
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u....|\\.`)

// fitForYAML rewrites what is valid in a JSON file and refused by the YAML
// parser: tabs, \/ and surrogate pairs. Every line keeps its number.
func fitForYAML(source []byte) []byte {
	if !json.Valid(source) {
		return source
	}
	return jsonEscape.ReplaceAllFunc(bytes.ReplaceAll(source, []byte("\t"), []byte(" ")), func(escape []byte) []byte {
		var meant string
		if json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &meant) != nil {
			return escape // It is the start of a \u that YAML knows.
		}
		quoted := strconv.QuoteToASCII(meant)
		return []byte(quoted[1 : len(quoted)-1])
	})
}

// readText returns a file as UTF-8, going by its byte-order mark if it has one.
// Without files it is on the disk.
func readText(files fs.FS, file string) ([]byte, error) {
	open := func(name string) (fs.File, error) { return os.Open(name) }
	if files != nil {
		open = files.Open
	}
	f, err := open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // It is only read.
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("the file is larger than %d MiB", maxFileSize>>20)
	}
	return data, err
}

var yamlMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// slips are common causes of a syntax error. Each pattern's group marks the spot.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^ *(\t)`), "a tab indents this line; YAML needs spaces"},
	{regexp.MustCompile(`^ *(\x{a0})`), "a no-break space indents this line; YAML needs plain spaces"},
	{regexp.MustCompile(`^[ -]*[\w-]+:(\x{a0})`), "a no-break space follows this key; YAML needs a plain space"},
	{regexp.MustCompile("^(```)"), "this is a Markdown code fence; remove it and the one that closes it"},
	{regexp.MustCompile(`^[ -]*(?:[\w-]+: +)?([“”‘’])`), curlyQuoteAdvice},
	{regexp.MustCompile(`^[ -]*(?:[\w-]+: +)?(\{\{)`), bracesAdvice},
	{regexp.MustCompile(`^[ -]*[\w-]+: +[^"'\[{|>#\s][^#]*?(:)(?:\s|$)`), `a value with ": " in it must be in quotes, or under "|"`},
	{regexp.MustCompile(`^[ -]*(?:[\w-]+: +)?(\*[*./]|[%@` + "`" + `])`), "a value that starts with this sign must be in quotes"},
	{regexp.MustCompile(`^[ -]*[\w-]+: +(\[) .* \] *[&|;]`), "a command that starts with [ must be in quotes"},
	{regexp.MustCompile(`^[ -]*(?:[\w-]+: +)?[{\[](?:[^"']|"[^"]*"|'[^']*')*?(\?|\$\{|\{\{)`), "inside {…} or […], a value with this in it must be in quotes"},
}

const (
	curlyQuoteAdvice = `these are curly quotes; use straight ones (" or ')`
	bracesAdvice     = "a value that starts with {{ must be in quotes"
)

// syntaxError notes a parser error, naming its cause where that can be seen.
func (d *decoder) syntaxError(err error) {
	lines, line, message := d.lines, 1, err.Error()
	if m := yamlMessage.FindStringSubmatch(message); m != nil {
		message = m[2]
		if n, err := strconv.Atoi(m[1]); err == nil {
			line = n
		}
	}
	// The parser names the line where the enclosing block starts, or the line
	// before it, so the culprit is the first line from there on that cannot
	// be added without this error.
	for culprit := line; culprit <= min(len(lines), line+maxLinesSearched); culprit++ {
		var node yaml.Node
		again := yaml.Unmarshal([]byte(strings.Join(lines[:culprit], "\n")), &node)
		if again != nil && strings.HasSuffix(again.Error(), message) {
			line = culprit
			break
		}
	}
	// A slip may show only on the next line that is not blank.
	above := min(line, len(lines)) - 1
	for above > 1 && strings.TrimSpace(lines[above-1]) == "" {
		above--
	}
	for n := min(line, len(lines)); n >= max(1, above); n-- {
		for _, slip := range slips {
			if at := slip.pattern.FindStringSubmatchIndex(lines[n-1]); at != nil && (n == line || strings.Contains(lines[n-1], "\u00a0")) {
				d.failAt(n, utf8.RuneCountInString(lines[n-1][:at[2]])+1, slip.advice)
				return
			}
		}
	}
	d.failAt(line, 1, "invalid YAML: "+message)
}

// maxLinesSearched bounds the search for the line of a syntax error.
const maxLinesSearched = 50
