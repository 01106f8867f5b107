package launch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/proof"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// maxChanges bounds the patch in a prompt, and maxListing each list of files that goes with it.
const maxChanges, maxListing = 48 << 10, 8 << 10

// changes returns what the pipeline has committed, for a reviewer that can run no git.
func (c composer) changes(ctx context.Context) string {
	files, err := c.patches(ctx)
	switch {
	case err != nil:
		return "(The changes cannot be listed. Look at the workspace.)"
	case len(files) == 0:
		return "(Nothing changed.)"
	default:
		return c.shell.Masker.String(showPatches(files, maxChanges))
	}
}

// filePatch is the part of a patch that is about one file.
type filePatch struct {
	name, text string
	role       proof.Role
}

func (c composer) patches(ctx context.Context) ([]filePatch, error) {
	g, span, prefix := git.Git{Dir: c.shell.Dir, Env: c.shell.Host.Env}, []string{"HEAD"}, ""
	if trees := c.shell.confined.trees; len(trees) > 0 {
		g = trees[len(trees)-1].Git() // It uses no repository that a step has made.
	}
	if c.InWorktree {
		// The work of the tasks that this one depends on is none of its own.
		first, err := g.Output(ctx, "rev-list", "--reverse", "--first-parent", "--no-merges", "--grep=^"+workspace.PipelineTrailer+": "+c.job.ID.Pipeline, c.job.Place.Base+"..HEAD")
		if err != nil {
			return nil, err
		}
		span, prefix = []string{c.job.Place.Base, "HEAD"}, c.job.Place.Prefix
		if len(c.job.Place.From) > 0 {
			span[0] = "HEAD"
			if first != "" {
				span[0] = strings.Fields(first)[0] + "^"
			}
		}
		base, err := workspace.TakenBase(ctx, g, c.job.Place.Base, "HEAD")
		if err != nil {
			return nil, err
		}
		span[0] = cmp.Or(base, span[0])
	}
	diff := func(options ...string) (string, error) {
		return g.Output(ctx, slices.Concat([]string{"diff", "--no-color", "--no-ext-diff", "--no-relative", "--submodule=short", "-M"}, options, span, []string{"--"})...)
	}
	listing, err := diff("--name-only", "-z")
	if err != nil || listing == "" {
		return nil, err
	}
	patch, err := diff("--patch")
	names := git.SplitPaths(listing)
	var files []filePatch
	for i, part := range splitPatch(patch) {
		name := strings.TrimPrefix(names[min(i, len(names)-1)], strings.TrimSuffix(prefix, "/")+"/")
		role := proof.RoleOf(name, c.job.Checks)
		if _, hunk, _ := strings.Cut(part, " +1,"); role == proof.Product && proof.SaysGenerated(hunk) {
			role = proof.Generated
		}
		files = append(files, filePatch{name, part, role})
	}
	return files, err
}

// splitPatch returns a part for each file. Git writes two under the same head for a file whose type has changed.
func splitPatch(patch string) (parts []string) {
	const head = "diff --git "
	last := ""
	for _, part := range strings.Split("\n"+patch, "\n"+head)[1:] {
		paths, _, _ := strings.Cut(part, "\n")
		if paths != last {
			parts = append(parts, "")
		}
		parts[len(parts)-1] += head + part + "\n"
		last = paths
	}
	return parts
}

// showPatches lists every file, and gives as many patches as fit in a limit: those of checks first, and none of what tools generate.
func showPatches(files []filePatch, limit int) string {
	rank := func(f filePatch) int {
		if f.role.IsCheck() {
			return -1
		}
		return slices.Index([]proof.Role{proof.Manifest, proof.Product, proof.Prose, proof.Generated}, f.role)
	}
	slices.SortStableFunc(files, func(a, b filePatch) int { return cmp.Compare(rank(a), rank(b)) })
	var (
		listing, patch strings.Builder
		generated, cut []string
	)
	for _, f := range files {
		fmt.Fprintf(&listing, "%s | +%d -%d\n", text.Line(f.name), countLines(f.text, "+"), countLines(f.text, "-"))
		switch {
		case f.role == proof.Generated:
			generated = append(generated, f.name)
		case patch.Len()+len(f.text) > limit:
			cut = append(cut, f.name)
		default:
			patch.WriteString(f.text)
		}
	}
	shown := text.Fence(text.Head(listing.String(), maxListing) + "\n" + patch.String())
	if len(generated) > 0 {
		shown += "\n\nThese lock files and generated files are only listed: " + text.Head(text.Line(text.List(generated)), maxListing)
	}
	if len(cut) > 0 {
		shown += "\n\nThe changes to these files did not fit, so read them in the workspace: " + text.Head(text.Line(text.List(cut)), maxListing)
	}
	return shown
}

// countLines counts the lines of a patch's hunks that start with a sign.
func countLines(patch, sign string) int {
	_, hunks, _ := strings.Cut(patch, "\n@@")
	return strings.Count(hunks, "\n"+sign)
}
