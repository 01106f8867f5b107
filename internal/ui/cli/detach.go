package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
)

// A command given --detach runs itself again in a session of its own, and
// passes on what that copy prints until its pipelines are in the journal. So
// errors and exit statuses are the same as without --detach, and the pipelines
// are at no moment free for another command to take.

const (
	detachedFlag = "detached"
	// readyDescriptor is where the copy writes a byte once it is on its own.
	readyDescriptor = 3
)

func (a *app) detach(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	end := slices.Index(a.args, "--")
	if end < 0 {
		end = len(a.args)
	}
	cmd := exec.Command(self, slices.Insert(slices.Clone(a.args), end, "--"+detachedFlag)...) //nolint:noctx // It is this program, and must outlive ctx.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdout, outErr := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	ready, theirs, err := os.Pipe()
	if err := errors.Join(outErr, errErr, err); err != nil {
		return err
	}
	defer ready.Close()
	cmd.ExtraFiles = []*os.File{theirs}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()

	var relays sync.WaitGroup
	relays.Go(func() { _, _ = io.Copy(a.Out, stdout) })
	relays.Go(func() { _, _ = io.Copy(a.Err, stderr) })
	relays.Wait()
	if n, _ := ready.Read(make([]byte, 1)); n == 1 {
		return nil
	}
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exitStatus(exit.ExitCode())
	}
	return err
}

// parentLink is the background copy's tie to the command that started it.
type parentLink struct{ ready *os.File }

func newParentLink() *parentLink {
	syscall.CloseOnExec(readyDescriptor)
	return &parentLink{os.NewFile(readyDescriptor, "ready")}
}

// release says what was started, turns all further output to a log, and lets the parent go.
func (p *parentLink) release(a *app, f *factory.Factory, pipelines []factory.Pipeline) error {
	log, err := store.Append(store.Dir(f.StateDir()).DetachedLog(pipelines[0].ID))
	if err != nil {
		return err
	}
	defer log.Close()
	for _, pipeline := range pipelines {
		fmt.Fprintln(a.Out, action.Title(pipeline))
	}
	fmt.Fprintf(a.Err, "Running in the background as process %d, with its transcript in %s\nSee: %s status\n", os.Getpid(), log.Name(), a.command())
	for _, stream := range []int{syscall.Stdout, syscall.Stderr} {
		if err := unix.Dup2(int(log.Fd()), stream); err != nil {
			return err
		}
	}
	// The work goes on even if the parent is no longer there to hear it.
	_, _ = p.ready.WriteString("\n")
	_ = p.ready.Close()
	return nil
}
