package writeup

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	source "github.com/yuin/goldmark/text"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

var templateName = regexp.MustCompile(`(?i)(?:^|/)pull_request_template(?:\.md|\.txt)?$`)

// Template returns a commit's template for pull requests, or "". It looks where GitHub does, and in that order.
func Template(ctx context.Context, g git.Git, commit string) (string, error) {
	for _, folder := range []string{".github/", ".", "docs/"} {
		entries, err := g.Paths(ctx, "ls-tree", "--full-tree", "-z", commit, "--", folder)
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			if mode, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(mode, "100") && templateName.MatchString(path) {
				content, err := g.Output(ctx, "cat-file", "blob", commit+":"+path)
				return text.Head(strings.ReplaceAll(text.Decode([]byte(content)), "\r\n", "\n"), 2*maxPart), err
			}
		}
	}
	return "", nil
}

// part is something that a description says.
type part struct {
	// title heads it where the template has no section for it, and may be "".
	title string
	// heading, if set, matches the heading of a template's section for it.
	heading *regexp.Regexp
	text    string
}

var (
	linksHeading   = regexp.MustCompile(`(?i)\b(?:issues?|tickets?)\b`)
	summaryHeading = regexp.MustCompile(`(?i)^\W*(?:(?:pr|pull request|proposed) )?(?:summary|descri(?:be|ption)|overview|changes|what(?:\W*$| (?:does|changed|this|has|was)))`)
	checksHeading  = regexp.MustCompile(`(?i)\b(?:test(?:s|ed|ing)?|verif\w+|validation)\b`)
)

// fill puts each part at the end of the template's section for it. Parts that have none stand above the template
// up to the summary, and below it after that. The template's own words stay, and its boxes are left for a person to tick.
func fill(template string, parts []part) string {
	sections := split(template)
	taken := map[int]bool{}
	var above, below []string
	rest := &above
	for _, p := range parts {
		i := slices.IndexFunc(sections, func(s section) bool { return p.heading != nil && s.heading != "" && p.heading.MatchString(s.heading) })
		switch {
		case p.text == "":
		case i >= 0 && !taken[i]:
			sections[i].text, taken[i] = paragraphs(sections[i].text, p.text), true
		case p.title == "":
			*rest = append(*rest, p.text)
		default:
			*rest = append(*rest, "## "+p.title, p.text)
		}
		if p.heading == summaryHeading {
			rest = &below
		}
	}
	for _, s := range sections {
		above = append(above, s.text)
	}
	return paragraphs(append(above, below...)...)
}

// section is a heading with all up to the next. The first has no heading.
type section struct{ heading, text string }

func split(template string) []section {
	content := []byte(template)
	var sections []section
	var heading string
	from := 0
	for n := goldmark.DefaultParser().Parse(source.NewReader(content)).FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() != ast.KindHeading || n.Lines().Len() == 0 {
			continue
		}
		words := n.Lines().At(0)
		start := bytes.LastIndexByte(content[:words.Start], '\n') + 1
		sections = append(sections, section{heading, strings.TrimSpace(template[from:start])})
		heading, from = string(words.Value(content)), start
	}
	return append(sections, section{heading, strings.TrimSpace(template[from:])})
}
