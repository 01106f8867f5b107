package router

import (
	"flag"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

var update = flag.Bool("update", false, "rewrite the core's side of the scenarios in testdata")

// TestScenarios plays each file in testdata to a core; testdata/README.md gives their form.
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("found no scenarios")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := string(archive.Comment)
			got := play(t, archive)
			if *update {
				archive.Comment = []byte(got)
				testkit.Write(t, file, string(txtar.Format(archive)))
			} else if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the dialogue differs (-file +core); if the core is right, give -update:\n%s", diff)
			}
		})
	}
}

// scenario plays the workers and the operator.
type scenario struct {
	*bench
	files fstest.MapFS
	// hellos holds each living worker's last hello, with the jobs that it has now.
	hellos map[string]*hello
	// sent holds each step's last completion, by "pipeline/step".
	sent map[string]completion
}

// play returns the dialogue with the core's side written anew.
func play(t *testing.T, archive *txtar.Archive) string {
	s := &scenario{bench: newBench(t, false), files: fstest.MapFS{}, hellos: map[string]*hello{}, sent: map[string]completion{}}
	for _, f := range archive.Files {
		s.files[f.Name] = &fstest.MapFile{Data: f.Data}
	}
	s.do(parseLine("hello w"))
	var dialogue strings.Builder
	for text := range strings.Lines(string(archive.Comment)) {
		if strings.HasPrefix(text, indent) {
			continue
		}
		dialogue.WriteString(text)
		if command, ok := strings.CutPrefix(text, "> "); ok {
			s.do(parseLine(command))
			out := s.commit()
			s.deliver(out.orders)
			dialogue.WriteString(s.narrate(out))
		}
	}
	s.audit()
	return dialogue.String()
}

// line is one input: a verb, its words, and options of the form key=value.
type line struct {
	verb    string
	words   []string
	options map[string]string
}

var token = regexp.MustCompile(`(?:(\w+)=)?(?:"([^"]*)"|(\S+))`)

func parseLine(text string) line {
	l := line{options: map[string]string{}}
	for _, m := range token.FindAllStringSubmatch(text, -1) {
		switch key, value := m[1], m[2]+m[3]; {
		case key != "":
			l.options[key] = value
		case l.verb == "":
			l.verb = value
		default:
			l.words = append(l.words, value)
		}
	}
	return l
}

func (l line) has(word string) bool { return slices.Contains(l.words, word) }

func (l line) list(key string) []string {
	return strings.FieldsFunc(l.options[key], func(r rune) bool { return r == ',' })
}

func (l line) option(key, otherwise string) string {
	if value, given := l.options[key]; given {
		return value
	}
	return otherwise
}

func (s *scenario) do(l line) {
	switch l.verb {
	case "cluster":
		s.bench, s.hellos = newBench(s.t, true), map[string]*hello{}
	case "hello":
		s.hello(l)
	case "pass", "fail":
		s.complete(l)
	case "again":
		s.step(s.sent[l.words[0]])
	case "spend":
		worker, job := s.job(l.words[0])
		s.step(progress{Worker: worker, Job: job, Usage: s.usage(l)})
	case "lose":
		delete(s.hellos, l.words[0])
		s.step(workerLost(l.words[0]))
	case "wait":
		s.now = s.now.Add(s.duration(l.words[0]))
	case "restart":
		s.restart()
	default:
		s.step(request{Request: s.request(l)})
	}
}

func (s *scenario) hello(l line) {
	worker := l.words[0]
	h := &hello{Worker: worker, Slots: int(s.number(l.option("slots", "4"))), Offer: protocol.Offer{Labels: l.list("labels"), Lacks: l.list("lacks")}}
	if last := s.hellos[worker]; last != nil {
		h.Jobs = slices.DeleteFunc(last.Jobs, func(id protocol.JobID) bool { return slices.Contains(l.list("missed"), name(id)) })
	}
	s.hellos[worker] = h
	s.step(*h)
}

// deliver has the workers take up and let go of jobs.
func (s *scenario) deliver(orders []order) {
	for _, o := range orders {
		switch h := s.hellos[o.worker]; {
		case h == nil:
		case o.Start != nil:
			h.Jobs = append(h.Jobs, o.Start.ID)
		case o.Confirm != nil:
			h.Jobs = slices.DeleteFunc(h.Jobs, func(id protocol.JobID) bool { return id == *o.Confirm })
		}
	}
}

func name(id protocol.JobID) string { return id.Pipeline + "/" + id.Step }

// job finds the job of "pipeline/step" among those that the workers have.
func (s *scenario) job(step string) (worker string, id protocol.JobID) {
	for worker, h := range s.hellos {
		if i := slices.IndexFunc(h.Jobs, func(id protocol.JobID) bool { return name(id) == step }); i >= 0 {
			return worker, h.Jobs[i]
		}
	}
	s.t.Fatalf("no worker has a job of %s", step)
	return "", protocol.JobID{}
}

func (s *scenario) complete(l line) {
	done := completion{Skip: l.options["skip"], Result: beads.Result{
		Output: l.options["output"], Commit: l.options["commit"], URL: l.options["url"], Landed: l.options["url"] != "", Findings: l.options["findings"], Chunks: l.list("chunks"),
		Dirty: l.has("dirty"), Unmet: l.has("unmet"), Changed: l.has("changed"), Checks: l.options["checks"], Usage: s.usage(l),
	}}
	done.Worker, done.Job = s.job(l.words[0])
	for _, id := range l.list("units") {
		done.Result.Units = append(done.Result.Units, workflows.Unit{ID: id})
	}
	if l.has("doubted") {
		done.Result.Proof = &beads.Proof{Verdict: beads.Doubted, Findings: []beads.Finding{{Kind: beads.SkippedTest, Text: "a test is skipped"}}}
	}
	if red := l.options["red"]; red != "" {
		done.Result.Baseline = &beads.Baseline{Failure: &escalation.Failure{Type: escalation.Error, Error: red, Fingerprint: red}}
	}
	if l.verb == "fail" {
		kind, text := escalation.Type(l.words[1]), l.option("text", l.words[1])
		if !kind.Known() {
			s.t.Fatalf("%q is no type of failure", kind)
		}
		done.Result.Failure = &escalation.Failure{Type: kind, Error: text, Fingerprint: text}
		if reset := l.options["reset"]; reset != "" {
			done.Result.Failure.Reset = s.now.Add(s.duration(reset))
		}
	}
	s.sent[l.words[0]] = done
	s.step(done)
}

func (s *scenario) request(l line) protocol.Request {
	r, worker := protocol.Request{By: "operator"}, l.option("on", "w")
	switch l.verb {
	case "submit":
		r.Submit = &protocol.Submit{Worker: s.owner(worker)}
		for id := range strings.SplitSeq(l.words[0], ",") {
			r.Submit.Pipelines = append(r.Submit.Pipelines, protocol.Submission{ID: id, Definition: s.definition(l.words[1], l), Depends: l.list("after"), Alias: l.options["alias"]})
		}
	case "answer":
		pipeline, _, _ := strings.Cut(l.words[0], "-")
		r.Answer = &protocol.Answer{Pipeline: pipeline, Ask: l.words[0], Answer: beads.Answer{
			Action: beads.Action(l.words[1]), Agent: l.options["agent"], Note: l.options["note"], By: r.By, Token: l.option("token", "first"),
		}}
		if file := l.options["reload"]; file != "" {
			r.Answer.Reload = new(s.definition(file, l))
		}
	case "resume":
		r.Adopt = &protocol.Adopt{Worker: s.owner(worker), Pipelines: l.words, Unpause: true}
	case "release":
		r.Release = &protocol.Release{Worker: worker, Pipelines: l.words}
	case "pause":
		r.Pause = &protocol.Pause{Pipeline: l.words[0]}
	case "cancel":
		r.Cancel = &protocol.Cancel{Pipeline: l.words[0]}
	case "interrupt":
		pipeline, step, _ := strings.Cut(l.words[0], "/")
		r.Interrupt = &protocol.Interrupt{Pipeline: pipeline, Step: step, Note: l.options["note"], Token: l.options["token"]}
	case "merge":
		r.Merge = mergeRequest(s.core.state, s.owner(worker), l.words...)
	case "revise":
		r.Revise = &protocol.Revise{Worker: s.owner(worker), Pipeline: l.words[0], Note: l.options["note"], From: l.options["from"], Token: l.options["token"]}
	case "discard":
		r.Discard = &protocol.Discard{Pipelines: l.words[:1], Cascade: l.has("cascade")}
	case "settle":
		r.Settle = settleRequest(s.core.state.Pipeline(l.words[0]), beads.Landing(l.words[1]), beads.Result{Commit: l.options["commit"], Squashed: l.options["as"]})
	case "feedback":
		r.Feedback = feedbackRequest(s.core.state.Pipeline(l.words[0]), s.owner(worker), l)
	case "sync":
		r.Sync = &protocol.Sync{}
	default:
		s.t.Fatalf("%q is no input", l.verb)
	}
	return r
}

func feedbackRequest(p *fold.Pipeline, worker string, l line) *protocol.Feedback {
	f := beads.Feedback{Kind: beads.FeedbackKind(l.words[1]), Head: l.option("head", p.Pull.Pushed), Base: l.options["base"]}
	said := l.options["text"]
	if f.Kind == beads.ChecksFailed {
		f.Failure = &escalation.Failure{Type: escalation.Error, Error: said, Fingerprint: said}
	}
	for _, id := range l.list("reviews") {
		f.Reviews = append(f.Reviews, beads.Review{ID: id})
	}
	r := &protocol.Feedback{Worker: worker, Pipeline: p.ID, URL: p.URL, EndSeq: p.EndSeq, Feedback: f, Text: said, Squashed: l.options["as"]}
	if l.has("late") {
		r.EndSeq--
	}
	return r
}

func (s *scenario) definition(file string, l line) beads.Definition {
	loaded, err := workflows.Load([]string{workflows.BuiltInPrefix + file}, workflows.Options{
		BuiltIn: s.files, Agents: map[string]workflows.Agent{"claude": {Use: "claude"}, "codex": {Use: "codex"}},
	})
	if err != nil {
		s.t.Fatalf("%v", err)
	}
	d := beads.Definition{Workflow: loaded[0]}
	d.Workflow.DailyUSD = s.number(l.option("daily", "0"))
	if l.has("git") {
		d.Git = &beads.Git{}
	}
	if task := l.options["task"]; task != "" {
		d.Task = &beads.Task{ID: task}
	}
	return d
}

func (s *scenario) usage(l line) meter.Usage {
	if l.options["usd"] == "" {
		return meter.Usage{}
	}
	return meter.Usage{InputTokens: 1, CostUSD: new(s.number(l.options["usd"])), NotionalUSD: s.number(l.option("notional", "0"))}
}

func (s *scenario) number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		s.t.Fatalf("%v", err)
	}
	return n
}

func (s *scenario) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		s.t.Fatalf("%v", err)
	}
	return d
}
