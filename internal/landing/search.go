package landing

import (
	"context"
	"slices"
	"strings"
)

// maxTrials bounds the commits that one branch is compared with, by each means that runs git for every commit.
const maxTrials = 20

// search looks for one branch's work among the commits that its target has gained. It goes by those
// commits, and not by the target's files, so that later edits make no difference.
type search struct {
	target
	work    Work
	history []commit
	// files are those that the branch changes, with its dependencies' work.
	files []string
}

// find returns the commit at which the target has all of the work, or "".
func (s search) find(ctx context.Context) (string, error) {
	if as := s.byName(); as != "" {
		return as, nil
	}
	candidates := s.candidates()
	if len(candidates) == 0 && !slices.ContainsFunc(s.history, s.mentionsPipeline) {
		return "", nil
	}
	for _, means := range []func(context.Context, []commit) (string, error){s.byTwins, s.byPatch, s.byContent} {
		if as, err := means(ctx, candidates); as != "" || err != nil {
			return as, err
		}
	}
	return "", nil
}

func (s search) mentionsPipeline(c commit) bool {
	return strings.Contains(c.written, strings.TrimPrefix(s.work.Branch, "ralph/"))
}

// candidates returns the commits that change some of the work's files, from the first by which all have been changed.
func (s search) candidates() (found []commit) {
	ours, untouched := setOf(s.files), setOf(s.files)
	for _, c := range s.history {
		for _, file := range c.files {
			delete(untouched, file)
		}
		if len(untouched) == 0 && len(found) < maxTrials && slices.ContainsFunc(c.files, func(file string) bool { return ours[file] }) {
			found = append(found, c)
		}
	}
	return found
}

// byName finds a squash whose message names the branch's last commit, as the factory's does, and git's unless it is rewritten.
func (s search) byName() string {
	for _, c := range s.history {
		for _, label := range []string{CommitTrailer + ": ", "commit "} {
			if strings.Contains(c.written, "\n"+label+s.work.Commit) {
				return c.id
			}
		}
	}
	return ""
}

// byTwins finds a rebase, whatever conflicts it had: each of the pipeline's own commits is there again.
func (s search) byTwins(ctx context.Context, _ []commit) (string, error) {
	own, err := s.log(ctx, s.work.Origin, s.work.Commit)
	last := -1
	for _, c := range own {
		i := slices.IndexFunc(s.history, func(other commit) bool { return other.isCopyOf(c) })
		if i < 0 {
			return "", err
		}
		if s.history[i].id != c.id { // Otherwise the branch has it from the target.
			last = max(last, i)
		}
	}
	if last < 0 {
		return "", err
	}
	return s.history[last].id, err
}

// byPatch finds a commit that makes the same changes as the pipeline's own commits together, wherever in the files they fall.
func (s search) byPatch(ctx context.Context, candidates []commit) (string, error) {
	own, err := s.patch(ctx, s.work.Origin, s.work.Commit)
	if err != nil || own == "" {
		return "", err
	}
	for _, c := range candidates {
		if theirs, _ := s.patch(ctx, c.id+"^", c.id); theirs == own { // A commit with no parent is no squash.
			return c.id, nil
		}
	}
	return "", ctx.Err()
}

// patch returns a diff without its context and positions.
func (s search) patch(ctx context.Context, from, to string) (string, error) {
	diff, err := s.git.Output(ctx, "diff-tree", "-r", "--patch", "--unified=0", "--binary", "--no-renames", from, to)
	var changes strings.Builder
	for line := range strings.Lines(diff) {
		if !strings.HasPrefix(line, "@@ ") && !strings.HasPrefix(line, "index ") {
			changes.WriteString(line)
		}
	}
	return changes.String(), err
}

// byContent finds a commit to which merging the branch would add nothing, such as a squash of several branches.
// It needs git 2.38, and finds nothing with an older one.
func (s search) byContent(ctx context.Context, candidates []commit) (string, error) {
	for _, c := range candidates {
		merged, conflict := s.git.Output(ctx, "merge-tree", "--write-tree", c.id, s.work.Commit)
		if conflict != nil {
			continue
		}
		if own, err := s.git.Output(ctx, "rev-parse", c.id+"^{tree}"); err != nil || own == merged {
			return c.id, err
		}
	}
	return "", ctx.Err()
}
