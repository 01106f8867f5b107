package main

import "testing"

func TestNoRunOfTheChecksReachesTheUsersGit(t *testing.T) {
	t.Parallel()
	const (
		checks    = "git stash -q; git tag -f checked; git config --global some.key 1; git stash pop -q || true"
		stashed   = "echo mine > hours.txt; git stash -q"
		untouched = "git show stash:hours.txt; git tag; git config some.key || true"
		red       = "steps: {id: work, agent: a, verify: ['" + checks + "', 'test -e $OUT/mended']}\n"
	)
	runGitCases(t, map[string]gitCase{
		"at the start, and in a fresh checkout": {
			workflow: "land: merge\nsteps: {id: work, agent: a, proof: enforce, verify: '" + checks + "'}\n",
			after:    stashed, agent: "echo x > x", check: untouched, want: "mine",
		},
		"after a failure, an answer and a merge": {
			workflow: red, after: stashed, agent: "echo x > x", ask: "already failing",
			check: "touch $OUT/mended; { $F answer w done; $F resume; $F merge w; } > /dev/null 2>&1; cat x; " + untouched, want: "x\nmine",
		},
	})
}

func TestLandCheckHasTheRealRepository(t *testing.T) {
	t.Parallel()
	runGitCases(t, map[string]gitCase{"a tag": {workflow: "land_check: git tag checked\n" + oneStep, agent: "echo x > x", check: "git tag", want: "checked"}})
}

func TestTheOperatorsEditsOutliveAnAgentThatCleansUp(t *testing.T) {
	t.Parallel()
	const edit = "(cd $($F shell w --path); echo 8 > hours.txt; echo note > note.txt); { $F answer w approve; $F resume; } > $OUT/said; "
	const approval = "null null" // Its Ask has no failure.
	const workflow = "steps: [{id: one, run: 'true'}, {id: look, approve: Go on}, {id: work, agent: a}]\n"
	runGitCases(t, map[string]gitCase{
		"dropped": {
			workflow: workflow, agent: "git reset -q --hard; git clean -fdq; echo x > x", ask: approval,
			check: edit + "grep -c 'found in hours.txt, note.txt' $OUT/said; git show " + onlyRef + ":hours.txt " + onlyRef + ":note.txt", want: "1\n8\nnote",
		},
		"left alone": {
			workflow: workflow, agent: "echo x > x", ask: approval,
			check: edit + "git for-each-ref refs/ralph; git show $BRANCH:note.txt", want: "note",
		},
	})
}

func TestWhatTheOperatorAddsByForceOutlivesARetry(t *testing.T) {
	t.Parallel()
	runGitCases(t, map[string]gitCase{"retry": {
		workflow: "land: merge\nsteps: {id: work, agent: a, verify: test -e dist/x}\n", before: "echo dist > .gitignore", agent: "touch y", ask: "verify",
		check: "(cd $($F shell w --path); mkdir dist; touch dist/x; git add -f dist/x); { $F answer w retry; $F resume; } > /dev/null; git ls-files dist",
		want:  "dist/x",
	}})
}

func TestAHookThatStagesEverythingCommitsNoCopiedFile(t *testing.T) {
	t.Parallel()
	runGitCases(t, map[string]gitCase{"add -A": {
		workflow: "copy: '*.local'\nsetup: touch made\n" + oneStep, agent: "echo x | tee x > x.swp",
		after: `hook .git/hooks/pre-commit 'echo y > y; git add -A'; touch 'my [keys].local' CLAUDE.local.md
			mkdir -p ~/.config/git; echo '*.swp' > ~/.config/git/ignore`,
		check: "git diff --name-only $(git rev-list --max-parents=0 HEAD) HEAD", want: "x\ny",
	}})
}
