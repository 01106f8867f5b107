package inspect

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// maxReport bounds a report that is read from a file.
const maxReport = 64 << 10

// storedReport returns a gate's file from the state folder or the worktree, or "". Format 1 journalled no report that passed.
func storedReport(ctx context.Context, s *site.Site, p *fold.Pipeline, b *fold.Bead) string {
	file := template.Fill(b.Step.Gate.File, p.Values(b, b.Step.Gate.File))
	if p.Git == nil || !filepath.IsLocal(file) {
		return ""
	}
	paths := []string{filepath.Join(s.Store.Reports(p.ID), strings.TrimPrefix(file, workspace.ReportsFolder))}
	if tree, err := s.Transport.Tree(ctx, p, nil); err == nil {
		paths = append(paths, filepath.Join(tree.Root(), file))
	}
	for _, path := range paths {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if content, err := os.ReadFile(path); err == nil {
			return secret.New(s.Env, p.Workflow.Secrets).String(text.Head(text.Decode(content), maxReport))
		}
	}
	return ""
}

var verdictLine = regexp.MustCompile(`(?im)^\W*verdict\W+(.*)$`)

// verdictIn returns the gate's word in a report's last line of verdict, or "". It is for reports whose verdict was not journalled.
func verdictIn(report string, gate *workflows.Gate) string {
	lines := verdictLine.FindAllStringSubmatch(report, -1)
	if gate == nil || len(lines) == 0 {
		return ""
	}
	var verdict string
	for _, word := range slices.Concat(gate.Pass, gate.Fail) {
		if strings.HasPrefix(strings.ToLower(lines[len(lines)-1][1]), strings.ToLower(word)) && len(word) > len(verdict) {
			verdict = word
		}
	}
	return verdict
}
