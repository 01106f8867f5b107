package evidence

import (
	"context"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
)

// reported checks that the step's own process neither ran into a failure nor owned up to one.
func reported(_ context.Context, c Claim) Judgement {
	return Judgement{Failure: failureOf(c.Workspace.Shell, c.Attempt.Ending)}
}

func failureOf(sh *launch.Shell, end launch.Ending) *escalation.Failure {
	// A stated error is the whole cause, whatever was printed on the way to it.
	stated := func(t escalation.Type, message string) *escalation.Failure {
		failure := escalation.Analyze(t, message, nil)
		failure.Output = sh.LastActivity(end)
		return &failure
	}
	printed := func(t escalation.Type, headline string) *escalation.Failure {
		return new(escalation.Analyze(t, headline, sh.Activity(end)))
	}
	failed, said, halted := end.Failure, end.Said, end.Halted
	switch t := said.Insists(); {
	case halted != nil && halted.Type == escalation.ToolLoop:
		return stated(halted.Type, halted.Why)
	case halted != nil && halted.Type == escalation.Budget && t == "" && said.Status == launch.StatusComplete:
		return nil // It was stopped with nothing left to do.
	case failed != nil && halted != nil && halted.Type == escalation.Budget:
		return stated(halted.Type, halted.Why)
	case failed != nil && halted != nil:
		return byScript(sh, printed(halted.Type, halted.Why))
	case t != "" && said.Reason() != "":
		return withReset(stated(t, said.Reason()), said.Reset())
	case t != "":
		return withReset(printed(t, "the step reported: "+string(t)), said.Reset())
	case failed != nil && !launch.Scripted(sh.Job):
		return withReset(stated(failed.Type, failed.Message), failed.Reset)
	case failed != nil && programIsMissing(sh, end):
		return printed(escalation.Setup, failed.Message)
	case failed != nil && said.Error != "":
		return stated(failed.Type, said.Error)
	case failed != nil:
		return byScript(sh, printed(failed.Type, failed.Message))
	case said.Fault != nil:
		return stated(escalation.AgentBug, said.Fault.Error())
	case said.Failed() && said.Reason() != "":
		return stated(escalation.Error, said.Reason())
	case said.Failed():
		return printed(escalation.Error, "the step reported that it failed")
	default:
		return nil
	}
}

// byScript tells apart the failures of different scripts that have printed nothing.
func byScript(sh *launch.Shell, f *escalation.Failure) *escalation.Failure {
	if launch.Scripted(sh.Job) && f.Output == "" && f.Type != escalation.Interrupted {
		script := sh.Job.Step.Run
		if sh.Job.Agent != nil {
			script = sh.Job.Agent.Command
		}
		named := escalation.Analyze(f.Type, f.Error+"\nwith no output from: "+sh.Masker.String(launch.Brief(script)), nil)
		f.Fingerprint, f.Compared = named.Fingerprint, named.Compared
	}
	return f
}

// programIsMissing reports that a command agent's script is one command, which the shell could not start.
func programIsMissing(sh *launch.Shell, end launch.Ending) bool {
	if sh.Job.Agent == nil || end.Failure.Message != "exit status 126" && end.Failure.Message != "exit status 127" {
		return false
	}
	script := strings.TrimSpace(sh.Job.Agent.Command)
	program, _, _ := strings.Cut(script, " ")
	if strings.ContainsAny(script, "\n;|&") || strings.ContainsAny(program, "$=\"'~(") || program == "exit" || program == "exec" || program == "." || program == "eval" {
		return false
	}
	_, err := launch.FindProgram(program, sh.Getenv("PATH"), sh.Dir)
	return err != nil
}

func withReset(f *escalation.Failure, reset time.Time) *escalation.Failure {
	f.Reset = reset.UTC()
	return f
}
