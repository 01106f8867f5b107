package factory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Finding is what [Factory.Diagnose] found out about one thing.
type Finding struct {
	Subject, Detail string
	// Problem reports that it stands in the way of this project's work.
	Problem bool
	// Advice says what to do, and is "" if all is well.
	Advice string
}

// lowSpace is about what a night's logs and worktrees may need.
const lowSpace = 200 << 20

// Diagnose looks at git, the project's files, the state folder and the agents.
// It runs each agent's program for its version, and calls no model.
func (f *Factory) Diagnose(ctx context.Context) []Finding {
	definitions, files := f.diagnoseFiles(ctx)
	findings := []Finding{f.diagnoseGit(ctx), files, f.diagnoseState(ctx)}
	if f.OnCluster() {
		findings = append(findings, f.diagnoseCluster(ctx)...)
	}

	config, _ := workflows.LoadConfig(f.project.ConfigFile()) // Its errors are in files.
	known, needed := map[string]workflows.Agent{}, map[string]bool{}
	maps.Copy(known, config.Agents)
	for _, w := range definitions {
		for _, step := range w.Steps {
			for _, name := range w.Chain(step.Agent) {
				known[name], needed[name] = w.Agents[name], true
			}
		}
	}
	names := slices.Sorted(maps.Keys(known))
	installed := make([]Finding, len(names))
	var probes sync.WaitGroup
	for i, name := range names {
		probes.Go(func() { installed[i] = f.diagnoseAgent(ctx, name, known[name], needed[name]) })
	}
	probes.Wait()
	return append(findings, installed...)
}

func (f *Factory) diagnoseGit(ctx context.Context) Finding {
	version, err := git.Output(ctx, string(f.project), "--version")
	if err != nil {
		return Finding{"git", err.Error(), true, "install git"}
	}
	if _, err := git.Output(ctx, string(f.project), "rev-parse", "--verify", "HEAD"); err != nil {
		return Finding{Subject: "git", Detail: version + "; the project has no commit", Advice: "run git init and commit, so that agents' work can be reviewed and undone"}
	}
	return Finding{Subject: "git", Detail: version}
}

func (f *Factory) diagnoseFiles(ctx context.Context) (loaded []*workflows.Workflow, _ Finding) {
	definitions, err := f.Validate(ctx, Submission{})
	if err != nil {
		return nil, Finding{"workflows", err.Error(), true, "mend these; factory validate checks them again"}
	}
	for _, d := range definitions {
		loaded = append(loaded, d.Workflow)
	}
	return loaded, Finding{Subject: "workflows", Detail: fmt.Sprintf("%s in %s", text.Count(len(loaded), "named workflow"), f.project)}
}

func (f *Factory) diagnoseState(ctx context.Context) Finding {
	dir := string(f.store)
	problem := func(detail, advice string) Finding { return Finding{"state", dir + ": " + detail, true, advice} }
	nearest := dir
	info, err := os.Stat(nearest)
	for errors.Is(err, fs.ErrNotExist) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	var disk unix.Statfs_t
	if err = errors.Join(err, unix.Access(nearest, unix.W_OK), unix.Statfs(nearest, &disk)); err != nil {
		return problem(err.Error(), "make it writable, or choose another folder with --state")
	}
	if free := disk.Bavail * uint64(disk.Bsize); free < lowSpace { //nolint:gosec // A block's size is not negative.
		return problem(fmt.Sprintf("only %d MiB are free", free>>20), "free some space")
	}
	if !f.store.Exists() {
		return Finding{Subject: "state", Detail: dir + ": the first run will make it"}
	}
	if info.Mode().Perm()&0o077 != 0 {
		return problem("others can read it", "chmod 700 "+text.ShellWord(dir))
	}
	if f.OnCluster() {
		return Finding{Subject: "state", Detail: dir + ": this host's copies"}
	}
	pipelines, err := f.Pipelines(ctx)
	if err != nil {
		return problem(err.Error(), "restore it from a backup, or choose another folder with --state")
	}
	return Finding{Subject: "state", Detail: dir + ": " + text.Count(len(pipelines), "pipeline")}
}

// packages are where the CLIs come from, by adapter.
var packages = map[string]string{
	"claude": "@anthropic-ai/claude-code", "codex": "@openai/codex", "gemini": "@google/gemini-cli", "opencode": "opencode-ai",
}

// diagnoseAgent calls a missing agent a problem only if a workflow needs it.
func (f *Factory) diagnoseAgent(ctx context.Context, name string, definition workflows.Agent, needed bool) Finding {
	finding := Finding{Subject: "agent " + name}
	if err := f.tryModel(definition, f.runner.Getenv, ""); err != nil && len(definition.Env) == 0 {
		return Finding{finding.Subject, err.Error(), needed && !f.OnCluster(), "set that where the factory runs, or under the agent's env"}
	}
	agent, err := f.runner.Adapter(definition)
	if err == nil {
		finding.Detail = "use: " + definition.Use
		if program := agent.Profile().Program; program != "" {
			finding.Detail, err = f.runner.Version(ctx, program, string(f.project))
		}
	}
	if err != nil {
		finding.Detail, _, _ = strings.Cut(err.Error(), "; install it")
		finding.Problem, finding.Advice = needed, "install it, or name its executable with the agent's bin key"
		if pkg := packages[definition.Use]; pkg != "" && definition.Bin == "" {
			finding.Advice = "to use it: npm install -g " + pkg
		}
	}
	return finding
}
