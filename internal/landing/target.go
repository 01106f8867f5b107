package landing

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// target is a branch that work may have been merged into, at one commit.
type target struct {
	git git.Git
	// head is "" if there is no such branch.
	head string
}

// commit is one of a history's commits that are no merges.
type commit struct {
	id string
	// written is its author's time and its message, which a rebase keeps.
	written string
	// committed is when it was made, in Unix seconds.
	committed int64
	files     []string
}

// isCopyOf reports whether a rebase may have made c from another. A commit that was amended afterwards has the same words, but is later, or changes more.
func (c commit) isCopyOf(original commit) bool {
	return c.written == original.written && c.committed >= original.committed && len(c.files) >= len(original.files)
}

// given returns git with lines on its standard input.
func (t target) given(lines []string) git.Git {
	g := t.git
	g.Stdin = strings.Join(lines, "\n") + "\n"
	return g
}

// divide returns the works whose last commits are in the target's history, and those whose are not.
// It leaves out any whose commits git no longer has.
func (t target) divide(ctx context.Context, works []Work) (inside, outside []Work, _ error) {
	if t.head == "" {
		return nil, nil, nil
	}
	var ids []string
	for _, w := range works {
		ids = append(ids, w.Commit, w.Base, w.Origin)
	}
	listed, err := t.given(ids).Output(ctx, "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, nil, err
	}
	exists := setOf(strings.Split(listed, "\n"))
	works = slices.DeleteFunc(slices.Clone(works), func(w Work) bool { return !exists[w.Commit] || !exists[w.Base] })
	ids = []string{"^" + t.head}
	for _, w := range works {
		ids = append(ids, w.Commit)
	}
	listed, err = t.given(ids).Output(ctx, "rev-list", "--stdin")
	unmerged := setOf(strings.Fields(listed))
	for _, w := range works {
		if !exists[w.Origin] {
			w.Origin = w.Base
		}
		if unmerged[w.Commit] {
			outside = append(outside, w)
		} else {
			inside = append(inside, w)
		}
	}
	return inside, outside, err
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// findCopies returns, by branch, the target's commit that has the work of a branch which was squashed or rebased into it.
func (t target) findCopies(ctx context.Context, works []Work) (map[string]string, error) {
	works = slices.DeleteFunc(works, func(w Work) bool { return w.Base == t.head })
	if len(works) == 0 {
		return nil, nil
	}
	files, err := t.changedFiles(ctx, works)
	if err != nil {
		return nil, err
	}
	copies, histories := map[string]string{}, map[string][]commit{}
	for _, w := range works {
		history, read := histories[w.Base]
		if !read {
			history, err = t.log(ctx, w.Base, t.head)
			histories[w.Base] = history
		}
		var as string
		if err == nil {
			as, err = search{t, w, history, files[w.Commit]}.find(ctx)
		}
		if err != nil {
			return nil, err
		}
		if as != "" {
			copies[w.Branch] = as
		}
	}
	return copies, nil
}

// changedFiles returns the files in which each work's last commit differs from its base, by that commit.
func (t target) changedFiles(ctx context.Context, works []Work) (map[string][]string, error) {
	var pairs []string
	files := map[string][]string{}
	for _, w := range works {
		pairs, files[w.Commit] = append(pairs, w.Commit+" "+w.Base), nil
	}
	entries, err := t.given(pairs).Paths(ctx, "diff-tree", "--stdin", "--always", "-r", "--name-only", "--no-renames", "-z")
	var tip string
	for _, entry := range entries {
		if _, heading := files[entry]; heading {
			tip = entry
		} else {
			files[tip] = append(files[tip], entry)
		}
	}
	return files, err
}

// log returns the commits that one has and another lacks, oldest first.
func (t target) log(ctx context.Context, since, tip string) (commits []commit, _ error) {
	out, err := t.git.Output(ctx, "log", "--reverse", "--topo-order", "--no-merges", "--no-show-signature", "--no-renames", "--no-relative",
		"--name-only", "-z", "--format=%x00%x00%x00%H %ct %at%n%B", tip, "^"+since, "--")
	for entry := range strings.SplitSeq(out, "\x00\x00\x00") {
		fields := git.SplitPaths(entry)
		if len(fields) == 0 {
			continue
		}
		id, rest, _ := strings.Cut(fields[0], " ")
		seconds, written, _ := strings.Cut(rest, " ")
		committed, _ := strconv.ParseInt(seconds, 10, 64) // Git has printed a number.
		if len(fields) > 1 {
			fields[1] = strings.TrimPrefix(fields[1], "\n")
		}
		commits = append(commits, commit{id, written, committed, fields[1:]})
	}
	return commits, err
}
