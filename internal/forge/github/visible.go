package github

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

var htmlComment = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)`)

// visible returns Markdown without its HTML comments, which whoever vouched for it has not seen. One in code is shown, and stays.
func visible(markdown string) string {
	markdown = strings.ReplaceAll(markdown, "\r\n", "\n")
	var b strings.Builder
	from := 0
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader([]byte(markdown))), func(n ast.Node, entering bool) (ast.WalkStatus, error) { // It returns no error.
		if start, stop := htmlSpan(n); entering && start >= from && stop > start {
			b.WriteString(markdown[from:start] + htmlComment.ReplaceAllString(markdown[start:stop], ""))
			from = stop
		}
		return ast.WalkContinue, nil
	})
	return strings.TrimSpace(b.String() + markdown[from:])
}

// htmlSpan returns where a node's HTML is in the source, or nothing for another kind of node.
func htmlSpan(n ast.Node) (start, stop int) {
	switch n := n.(type) {
	case *ast.RawHTML:
		return n.Segments.At(0).Start, n.Segments.At(n.Segments.Len() - 1).Stop
	case *ast.HTMLBlock:
		return n.Lines().At(0).Start, max(n.Lines().At(n.Lines().Len()-1).Stop, n.ClosureLine.Stop)
	default:
		return 0, 0
	}
}
