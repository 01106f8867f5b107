package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/awake"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Finding is what [Admin.Diagnose] found out about one thing. Its fields are those of the Go API's Finding.
type Finding struct {
	Subject, Detail string
	Problem         bool
	Advice          string
}

// lowSpace is about what a night's logs and worktrees may need.
const lowSpace = 200 << 20

// Diagnose looks at git, the project's files, the state folder and the agents.
// Its last finding says whether the built-in workflows can run. It runs each agent's program for its version, and calls no model.
func (a Admin) Diagnose(ctx context.Context) []Finding {
	definitions, files := a.diagnoseFiles(ctx)
	findings := []Finding{a.diagnoseGit(ctx), files, a.diagnoseState(ctx)}
	findings = append(findings, a.upkeep.diagnose(ctx)...)

	config, _ := workflows.LoadConfig(a.site.Project.ConfigFile()) // Its errors are in files.
	findings = append(findings, a.diagnoseSleep(config), a.diagnoseSandbox(ctx, config, definitions))
	if i := slices.IndexFunc(definitions, func(w *workflows.Workflow) bool { return w.Land == workflows.LandPR }); i >= 0 {
		findings = append(findings, a.diagnoseForge(ctx, definitions[i]))
	}
	known, needed := map[string]workflows.Agent{}, map[string]bool{}
	maps.Copy(known, config.Agents)
	for _, w := range definitions {
		for _, step := range w.Steps {
			for _, name := range w.Roster(step.Agent) {
				known[name], needed[name] = w.Agents[name], true
			}
		}
	}
	names := slices.Sorted(maps.Keys(known))
	installed := make([]Finding, len(names))
	var probes sync.WaitGroup
	for i, name := range names {
		probes.Go(func() { installed[i] = a.diagnoseAgent(ctx, name, known[name], needed[name]) })
	}
	probes.Wait()
	findings = append(findings, installed...)
	for i, name := range names {
		if newer, is := newerThanTested(known[name].Use, installed[i]); is && !slices.Contains(findings, newer) {
			findings = append(findings, newer)
		}
	}
	return append(findings, a.diagnoseBuiltIn(ctx, findings))
}

// diagnoseBuiltIn says whether the built-in workflows can run, given all that has been found. A project need not use them, so that is never a problem.
func (a Admin) diagnoseBuiltIn(ctx context.Context, found []Finding) Finding {
	cannot := func(why, advice string) Finding {
		return Finding{Subject: "built-in workflows", Detail: "they cannot run, since " + why, Advice: advice}
	}
	if i := slices.IndexFunc(found, func(f Finding) bool {
		return f.Problem && (f.Subject == "git" || f.Subject == "state" || f.Subject == "sandbox")
	}); i >= 0 {
		return cannot(found[i].Subject+" has a problem", found[i].Advice)
	}
	request := loader.Request{Workflows: []string{"build", "task"}} // They need no file of the user's, and have all of the agents.
	definitions, err := a.loader.Validate(ctx, request)
	if err != nil {
		return cannot("they are not valid with this configuration", "factory validate "+strings.Join(request.Workflows, " ")+" says why")
	}
	var tried []workflows.Agent
	for _, d := range definitions {
		for _, step := range d.Workflow.Steps {
			agent := d.Workflow.Agents[step.Agent]
			if step.Agent == "" || a.loader.OnCluster || slices.ContainsFunc(tried, func(other workflows.Agent) bool { return other.Account() == agent.Account() }) {
				continue
			}
			tried = append(tried, agent)
			if f := a.diagnoseAgent(ctx, step.Agent, agent, true); f.Problem {
				return cannot("their agent "+step.Agent+" cannot: "+f.Detail, f.Advice)
			}
		}
	}
	ready := Finding{Subject: "built-in workflows", Detail: "they can run"}
	if definitions[0].Workflow.Project["testCommand"] == "" {
		ready.Detail, ready.Advice = "they can run, but nothing would test their work", "set project.testCommand in .ralph/config.yaml"
	}
	return ready
}

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)

// newerThanTested returns a note on a CLI whose version, in what was found of it, is past the version that the tests run.
func newerThanTested(use string, found Finding) (_ Finding, is bool) {
	row, _ := adapter.Find(use)
	said, _, _ := strings.Cut(found.Detail, " (/")
	version := versionNumber.FindString(said)
	byValue := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	if row.Tested == "" || found.Advice != "" || slices.CompareFunc(strings.Split(version, "."), strings.Split(row.Tested, "."), byValue) <= 0 {
		return Finding{}, false
	}
	return Finding{
		Subject: "version of " + use, Detail: fmt.Sprintf("%s is newer than %s, which this release was tested with", version, row.Tested),
		Advice: "factory doctor --try shows whether it still works",
	}, true
}

func (a Admin) diagnoseSleep(config workflows.Config) Finding {
	program := awake.Command()[0]
	switch _, err := launch.FindProgram(program, a.site.Runner.Getenv("PATH"), "/"); {
	case !config.KeepAwake:
		return Finding{Subject: "sleep", Detail: "keep_awake is off, so the machine may sleep while work runs"}
	case err != nil:
		return Finding{Subject: "sleep", Detail: program + " is not on the PATH", Advice: "if this machine sleeps when it is idle, turn that off for the night"}
	default:
		return Finding{Subject: "sleep", Detail: program + " is used to keep the machine awake while work runs"}
	}
}

func (a Admin) diagnoseGit(ctx context.Context) Finding {
	version, err := git.Output(ctx, string(a.site.Project), "--version")
	if err != nil {
		return Finding{"git", err.Error(), true, "install git"}
	}
	if _, err := git.Output(ctx, string(a.site.Project), "rev-parse", "--verify", "HEAD"); err != nil {
		return Finding{Subject: "git", Detail: version + "; the project has no commit", Advice: "run git init and commit, so that agents' work can be reviewed and undone"}
	}
	return Finding{Subject: "git", Detail: version}
}

func (a Admin) diagnoseForge(ctx context.Context, w *workflows.Workflow) Finding {
	repository, err := a.loader.Forge(forge.Options{Env: w.Env}).Repository(ctx)
	if err != nil {
		return Finding{Subject: "gh", Detail: text.Line(err.Error()), Problem: true, Advice: "a workflow that has land: pr needs it"}
	}
	return Finding{Subject: "gh", Detail: "pull requests go to " + text.Line(repository)}
}

func (a Admin) diagnoseFiles(ctx context.Context) (loaded []*workflows.Workflow, _ Finding) {
	definitions, err := a.loader.Validate(ctx, loader.Request{})
	if err != nil {
		return nil, Finding{"workflows", err.Error(), true, "mend these; factory validate checks them again"}
	}
	for _, d := range definitions {
		loaded = append(loaded, d.Workflow)
	}
	return loaded, Finding{Subject: "workflows", Detail: fmt.Sprintf("%s in %s", text.Count(len(loaded), "named workflow"), a.site.Project)}
}

func (a Admin) diagnoseState(ctx context.Context) Finding {
	dir := string(a.site.Store)
	problem := func(detail, advice string) Finding { return Finding{"state", dir + ": " + detail, true, advice} }
	nearest := dir
	info, err := os.Stat(nearest)
	for errors.Is(err, fs.ErrNotExist) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	var disk unix.Statfs_t
	if err := errors.Join(err, unix.Access(nearest, unix.W_OK), unix.Statfs(nearest, &disk)); err != nil {
		return problem(err.Error(), "make it writable, or choose another folder with --state")
	}
	if free := disk.Bavail * uint64(disk.Bsize); free < lowSpace { //nolint:gosec // A block's size is not negative.
		return problem(fmt.Sprintf("only %d MiB are free", free>>20), "free some space")
	}
	if !a.site.Store.Exists() {
		return Finding{Subject: "state", Detail: dir + ": the first run will make it"}
	}
	if info.Mode().Perm()&0o077 != 0 {
		return problem("others can read it", "chmod 700 "+text.ShellWord(dir))
	}
	content, err := a.upkeep.describeStore(ctx)
	if err != nil {
		return problem(err.Error(), "restore it from a backup, or choose another folder with --state")
	}
	return Finding{Subject: "state", Detail: dir + ": " + content}
}

// describeStore folds every pipeline, to find one that cannot be.
func (s stateFolder) describeStore(ctx context.Context) (string, error) {
	return site.Read(ctx, s.Client, func(v site.View) (string, error) {
		v.Load()
		return text.Count(len(v.Pipelines), "pipeline"), nil
	})
}

func (stateFolder) diagnose(context.Context) []Finding { return nil }

// diagnoseAgent calls a missing agent a problem only if a workflow needs it.
func (a Admin) diagnoseAgent(ctx context.Context, name string, definition workflows.Agent, needed bool) Finding {
	finding := Finding{Subject: "agent " + name}
	if err := a.loader.Agents.TryModel(definition, ""); err != nil && len(definition.Env) == 0 {
		return Finding{finding.Subject, err.Error(), needed && !a.loader.OnCluster, "set that where the factory runs, or under the agent's env"}
	}
	agent, err := a.loader.Agents.New(definition)
	if err == nil {
		finding.Detail = "use: " + definition.Use
		if program := agent.Profile().Program; program != "" {
			finding.Detail, err = a.site.Runner.Version(ctx, program, string(a.site.Project))
		}
	}
	if err != nil {
		finding.Detail, _, _ = strings.Cut(err.Error(), "; install it")
		finding.Problem, finding.Advice = needed, "install it, or name its executable with the agent's bin key"
		if row, _ := adapter.Find(definition.Use); row.Package != "" && definition.Bin == "" {
			finding.Advice = "to use it: npm install -g " + row.Package
		}
	}
	return finding
}
