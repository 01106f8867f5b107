package qa

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// operation is one of the four.
type operation string

const (
	opCreate operation = "Create"
	opRead   operation = "Read"
	opUpdate operation = "Update"
	opDelete operation = "Delete"
)

const (
	maxClaims = 50 // For one operation.
	maxLine   = 2000
	labels    = `create|read|update|delete`
)

var (
	operations = []operation{opCreate, opRead, opUpdate, opDelete}

	label = regexp.MustCompile(`(?i)(?:\b|_)(` + labels + `)(?:[ds]?\b|_)`)
	// nextLabel is where a second operation starts on the same line.
	nextLabel  = regexp.MustCompile(`(?i)[,;.|] +(_*(?:` + labels + `)_*:)`)
	methodWord = regexp.MustCompile(`(?i)(?:\b|_|-X)(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)(?:\b|_)`)
	// target matches a path, with or without the proxy's address before it.
	target = regexp.MustCompile(`(?:^|[\s|"'(<\[=])(?:` +
		`(?:https?://[^\s/|"'>)]+|(?:localhost|127\.0\.0\.1):\d+|\$\{?\w+\}?|\{\w+\}|RALPH_QA_URL)"?(/[^\s|"']*)` +
		`|(/[^\s|"']*)|https?://[^\s/|"']+)`)
	curlData = regexp.MustCompile(`\s(?:-[dF]|--data|--form|--json)`)
	// placeholder is a part of a path or a query that stands for any value.
	placeholder = regexp.MustCompile(`^(?::\w+|\{.*\}|<.*>|\[.*\]|\$.+)$`)
	markup      = strings.NewReplacer("*", "", "`", " ", `\`, "", "&amp;", "&", "<code>", " ", "</code>", " ", "<br>", " ", "](", " ", "→", " ", "->", " ", "—", " ")
)

// claim is a request that a report says was made.
type claim struct {
	method, path, query string
}

func (c claim) String() string { return requestLine(c.method, c.path, c.query) }

// suits reports whether the request is of a kind that can show op.
func (c claim) suits(op operation) bool {
	if op == opRead {
		return c.method == http.MethodGet
	}
	return isWrite(c.method)
}

// matches reports whether e is the request. The report may leave out the query,
// or some of it.
func (c claim) matches(e Exchange) bool {
	if c.method != e.Method && c.method != e.Override {
		return false
	}
	same := func(named, sent string) bool { return named == sent || sent != "" && placeholder.MatchString(named) }
	parts := func(path string) []string { return strings.Split(strings.TrimSuffix(path, "/"), "/") }
	if !slices.EqualFunc(parts(c.path), parts(e.Path), same) {
		return false
	}
	named, _ := url.ParseQuery(c.query) // What can be read of it will do.
	sent, _ := url.ParseQuery(e.Query)
	for name := range named {
		if !sent.Has(name) || !same(named.Get(name), sent.Get(name)) {
			return false
		}
	}
	return true
}

// readReport returns the requests that a report names for each operation.
//
// A line that starts with the operation is a claim. For an operation that has
// none, the requests below its heading or in a sentence about it are taken as
// loose ones, which need not all be meant as claims.
func readReport(report string) (firm, loose map[operation][]claim) {
	firm, loose = map[operation][]claim{}, map[operation][]claim{}
	add := func(claims map[operation][]claim, op operation, c claim) {
		if len(claims[op]) < maxClaims && !slices.Contains(claims[op], c) {
			claims[op] = append(claims[op], c)
		}
	}
	var heading operation
	for line := range strings.Lines(nextLabel.ReplaceAllString(markup.Replace(report), "\n$1")) {
		line = line[:min(len(line), maxLine)]
		c, rest, named := cutRequest(line)
		op, leads := labelOf(rest)
		switch {
		case !named && (leads || strings.HasPrefix(line, "#")):
			heading = op
		case !named:
		case leads:
			add(firm, op, c)
		default:
			add(loose, op, c)
			add(loose, heading, c)
		}
	}
	return firm, loose
}

// labelOf returns the first operation that s mentions, and whether no word comes before it.
func labelOf(s string) (op operation, leads bool) {
	at := label.FindStringSubmatchIndex(s)
	if at == nil {
		return "", false
	}
	word := s[at[2]:at[3]]
	before := strings.ToLower(s[:at[2]])
	before = strings.NewReplacer("[x]", "", "\x00", "request").Replace(before)
	return operation(strings.ToUpper(word[:1]) + strings.ToLower(word[1:])), !strings.ContainsFunc(before, func(c rune) bool { return 'a' <= c && c <= 'z' })
}

// cutRequest finds the first request in a line. In rest, its method and its
// path are each replaced by a NUL.
func cutRequest(line string) (c claim, rest string, ok bool) {
	targets := target.FindAllStringSubmatchIndex(line, -1)
	// A slash between two words is no path.
	targets = slices.DeleteFunc(targets, func(at []int) bool {
		return len(targets) > 1 && at[4] >= 0 && line[at[4]:at[5]] == "/" && !methodWord.MatchString(line[max(0, at[0]-5):at[0]])
	})
	if len(targets) == 0 {
		return claim{}, line, false
	}
	at := targets[0]
	before, after := line[:at[0]], line[at[1]:]
	if start := max(at[2], at[4]); start >= 0 {
		c.path, c.query = splitTarget(line[start:max(at[3], at[5])])
	} else {
		c.path = "/"
	}

	// "Delete" is an operation as well as a method, so one in capitals is preferred.
	methods := methodWord.FindAllStringSubmatchIndex(before, -1)
	var last []int
	if len(methods) > 0 {
		last = methods[len(methods)-1]
		c.method = before[last[2]:last[3]]
	}
	if len(methods) > 1 || c.method != "" && c.method != "Delete" && c.method != "delete" {
		c.method = strings.ToUpper(c.method)
		return c, before[:last[2]] + "\x00" + before[last[3]:] + " \x00 " + after, true
	}
	switch later := methodWord.FindStringSubmatch(after); {
	case strings.Contains(before, "curl") && !strings.Contains(after, "-X") && !strings.Contains(after, "--request"):
		c.method = http.MethodGet
		if curlData.MatchString(line) {
			c.method = http.MethodPost
		}
	case later != nil:
		c.method, after = strings.ToUpper(later[1]), strings.Replace(after, later[0], "\x00", 1)
	default:
		c.method = strings.ToUpper(c.method)
	}
	if c.method == "" {
		return claim{}, line, false
	}
	return c, before + " \x00 " + after, true
}

// splitTarget parts a path from its query, without the punctuation around them.
func splitTarget(s string) (path, query string) {
	for trimmed := ""; trimmed != s; {
		trimmed, s = s, strings.TrimRight(s, ".,;:!_")
		for _, pair := range []string{"()", "[]", "<>"} {
			if strings.Count(s, pair[1:]) > strings.Count(s, pair[:1]) {
				s = strings.TrimSuffix(s, pair[1:])
			}
		}
	}
	s, _, _ = strings.Cut(s, "#")
	path, query, _ = strings.Cut(s, "?")
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	return path, query
}
