package logline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// addressLen is the number of hexadecimal digits in a 48-bit address.
const addressLen = 12

// maskWord masks the parts of word i that were made up for this run.
func (p *parser) maskWord(i int) {
	t := &p.tokens[i]
	if strings.Contains(t.text, "/") {
		t.text = cmp.Or(p.shortenPath(i), blank) // Of a folder's path nothing may be left, and no token is empty.
	}
	named := p.isValue(i) || p.verdict || strings.HasPrefix(t.text, "test_") || strings.HasPrefix(t.text, "Test")
	stem, address, _ := strings.Cut(t.text, "0x")
	addressed := len(address) >= addressLen && all(address, isHex)
	switch {
	case isUUID(t.text) && !p.isValue(i):
		t.text = blank
	case p.isWorkerTag(i):
		t.text = blank
	case addressed && !p.verdict: // table-0x55c59b9d4d10
		t.text = stem + blank
	case !named && (t.digits || strings.Contains(t.text, "tmp")):
		t.text = maskIDs(t.text)
	}
	t.masked = t.text == blank
}

// isWorkerTag reports whether word i says who wrote the line, as [gw0] or a log's [exec-3] does.
func (p *parser) isWorkerTag(i int) bool {
	name := p.tokens[i].text
	if !p.at(i-1).in("[") || !p.at(i+1).joins("]") || p.at(i-1).gap == 0 && i > 1 && !p.at(i-2).in("]") {
		return false
	}
	thread := p.at(0).masked && (name == "main" || endsInCounter(name))
	return thread || p.tokens[i].digits && traitsOf(strings.TrimRight(name, "0123456789-_"))&actor != 0
}

// root matches the start of a path up to where checkouts and scratch folders lie.
var root = regexp.MustCompile(`^((/var|/private)?/tmp|/dev/shm|(/private)?/var/folders/[^/]*/[^/]*/T|` +
	`(/run/user|/home|/Users)/[^/]*|/root|/work|/workspaces?|/builds)/`)

// checkouts are the usual names of the folders that hold a project.
var checkouts = set(`repo repository src source app code work workdir workspace ws project proj checkout`)

// shortenPath drops from path i what depends on where the project lies. Its
// root is not known, so only the file's name is kept, unless the line is about the file.
func (p *parser) shortenPath(i int) string {
	path := p.tokens[i].text
	slash := strings.IndexByte(path, '/')
	if slash == 0 && p.at(i-1).in(".") && p.tokens[i].gap == 0 { // ./a/b.go
		path = "." + path
	} else if slash == 1 && (p.at(i-1).in("-") || path[0] == '_') { // after a prefix, as in -I/tmp/x
		path = path[slash:]
	}
	if strings.HasPrefix(path, "///") { // a file URL
		path = path[2:]
	}
	for strings.HasPrefix(path, "/../") {
		path = path[3:]
	}

	source := p.at(i+1).joins(":(") && p.at(i+2).shape >= number || isSourceFile(path) && p.at(i+1).in(":(#@") && p.at(i+3).digits ||
		p.at(i+1).is(position) || p.at(i+2).is(position) || p.at(i+3).is(position)
	base := path[strings.LastIndexByte(path, '/')+1:]
	_, below, rooted := strings.Cut(path, "/worktrees/")
	if start := root.FindString(path); !rooted && start != "" {
		below, rooted = path[len(start):], true
	}
	top, rest, deep := strings.Cut(strings.TrimSuffix(below, "/"), "/")
	switch {
	case source && path[0] == '/' && !strings.HasPrefix(path, "//") && (deep || !rooted):
		return base
	case !rooted:
		return p.tokens[i].text
	case !deep && isPlainName(top) && (hasExtension(top) || p.traits&aboutFile != 0):
		return top
	case !deep:
		return blank
	case p.traits&aboutFile != 0 || p.compares:
		return inProject(rest)
	case hasExtension(base):
		return base
	default:
		return blank
	}
}

// inProject returns the file's name and its folder, if that is one of the project's own.
func inProject(path string) string {
	parts := strings.Split(path, "/")
	for i, part := range slices.Backward(parts) {
		if i < len(parts)-1 && (maskIDs(part) != part || endsInCounter(part)) {
			parts = parts[i+1:]
			break
		}
	}
	for len(parts) > 0 && checkouts[parts[0]] {
		parts = parts[1:]
	}
	if len(parts) == 0 {
		return blank
	}
	return strings.Join(parts[max(0, len(parts)-2):], "/")
}

// endsInCounter reports whether a folder is named like 001 or run-12.
func endsInCounter(name string) bool {
	stem := strings.TrimRight(name, "0123456789")
	return stem != name && (stem == "" || strings.HasSuffix(stem, "-"))
}

var plainStem = regexp.MustCompile(`^.[a-z_-]*\d?\d?$`)

// isPlainName reports whether a person, not a generator, is likely to have chosen a file's name.
func isPlainName(name string) bool {
	stem, extension, dotted := strings.Cut(name, ".")
	return plainStem.MatchString(stem) && !all(stem, isDigit) && !strings.HasPrefix(name, "tmp") &&
		(!dotted || len(extension) <= len("jsonl") && hasExtension(name))
}

func hasExtension(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	ext := name[dot+1:]
	return dot >= 0 && len(ext) <= 7 && all(ext, isAlnum) && isLetter(ext[0]) && (len(ext) <= 3 || all(ext, isLower))
}

// tmpName is the length of a temporary name that is "tmp" and eight random characters.
const tmpName = 11

const uuid = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

func isUUID(s string) bool { return len(s) == len(uuid) && fits(s, uuid) }

// maskIDs masks the random parts of a name such as "job-8f3a9c1d.log".
func maskIDs(name string) string {
	var (
		out      []byte
		copied   int
		previous string
		dated    bool // what follows a date in a name is the time
	)
	for i := 0; i < len(name); {
		rest := name[i:]
		n := span(rest, isAlnum)
		if n == 0 {
			i++
			continue
		}
		part := rest[:n]
		noise := true
		switch {
		case fits(rest, uuid):
			n = len(uuid)
		case fits(rest, "2000-00-00"), fits(rest, "20000000-000000"):
			dated = true
		case dated && isDigit(part[0]):
		case strings.HasPrefix(part, "tmp") && span(rest[:min(len(rest), tmpName+1)], isWordByte) == tmpName:
			n = tmpName
		default:
			noise = isRandomPart(previous, part)
		}
		if noise {
			out, copied = append(append(out, name[copied:i]...), blank...), i+n
		}
		if !noise || !isDigit(part[0]) {
			previous = part
		}
		i += n
	}
	if copied == 0 {
		return name
	}
	return string(append(out, name[copied:]...))
}

func isWordByte(c byte) bool { return isAlnum(c) || c == '_' }

// isRandomPart reports whether part of a name is noise, given the part before it.
func isRandomPart(previous, part string) bool {
	switch {
	case all(part, isDigit):
		return len(part) >= 8 || traitsOf(previous)&(ofRun|actor) != 0 || len(part) >= 4 && traitsOf(previous)&hasID != 0
	case len(part) < 6:
		return false
	case previous == "tmp" && len(part) == 10, traitsOf(previous)&hasID != 0 && looksGenerated(part):
		return true
	case all(part, isHex):
		return len(part) >= 7 && hasDigit(part)
	}
	runs, digitRuns := countRuns(part)
	return isChoppy(part, runs) && (len(part) >= 12 && digitRuns >= 3 || len(part) >= 16 && digitRuns > 0)
}

// looksGenerated reports whether s may be an id, where a word before it says that it is.
func looksGenerated(s string) bool {
	if len(s) < 5 || !all(s, isAlnum) {
		return isUUID(s)
	}
	runs, digitRuns := countRuns(s)
	switch {
	case len(s) == 5:
		return all(s, isDigit)
	case digitRuns == 0:
		return len(s) >= 8 && isChoppy(s, runs)
	default:
		return digitRuns > 1 || all(s, isHex) || len(s) >= 16 || len(s) >= 8 && runs*3 >= len(s)
	}
}

// isChoppy reports whether the runs of s are too short to be words: 2.5 characters at most, on average.
func isChoppy(s string, runs int) bool { return runs*5 >= len(s)*2 }

// countRuns counts the words and numbers that s would have as a camel-case name.
func countRuns(s string) (runs, digitRuns int) {
	for i := range len(s) {
		switch c, afterDigit := s[i], i > 0 && isDigit(s[i-1]); {
		case isDigit(c) && !afterDigit:
			digitRuns++
			runs++
		case isUpper(c), isLower(c) && (afterDigit || i == 0):
			runs++
		}
	}
	if strings.ToUpper(s) == s { // capitals alone are no sign of chance
		runs = 2 * digitRuns
	}
	return runs, digitRuns
}
