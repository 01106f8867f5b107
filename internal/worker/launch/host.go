// Package launch starts the processes of a job: it gives them their environment
// and their prompt, watches what they do, and keeps their log. Every one of them
// starts in [Shell.spawn]. The package judges nothing.
package launch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/sandbox"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Host is the machine that jobs run on. It is safe for concurrent use.
type Host struct {
	Store store.Dir
	// Env is the environment that steps start from.
	Env []string
	// Factory tells this factory from others whose attempts a process may run inside.
	Factory string
	// Adapter returns the adapter for an agent's definition.
	Adapter func(workflows.Agent) (agents.Agent, error)
	// BuiltIn is as in [prompt.Sources].
	BuiltIn fs.FS
	// Executable is the factory command, which serves agents their completion tools, or "".
	Executable string
	// Hurry, when closed, has stopped processes killed without grace.
	Hurry  <-chan struct{}
	Logger zerolog.Logger
}

// Open returns the shell of a job, in the folder of its project. The caller must close it.
func (h *Host) Open(job *protocol.Job, root string) (*Shell, error) {
	s := h.newShell(job, root, strconv.Itoa(job.ID.Number))
	if err := s.prepare(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// OpenUnlogged is Open for work that the journal has no job for. Its log goes when it is closed.
func (h *Host) OpenUnlogged(job *protocol.Job, root string) (*Shell, error) {
	s := h.newShell(job, root, rand.Text())
	s.log.path = filepath.Join(s.scratch.own, "log")
	if err := errors.Join(s.scratch.makeOnce(s.scratch.own), s.prepare()); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// newShell touches nothing. The name is unique within the job's pipeline.
func (h *Host) newShell(job *protocol.Job, root, name string) *Shell {
	owner := h.owner(job.ID.Pipeline, name)
	return &Shell{
		Host: h, Job: job, Project: root, Dir: root,
		owner: owner, peers: new(proc.Peers), scratch: h.scratchOf(owner), env: environment{}, warnings: new(warnings),
		confined: confinement{setting: job.Step.Sandbox, last: new(atomic.Pointer[sandbox.Policy])},
		log:      &jobLog{path: h.Store.Log(job.ID.Pipeline, job.ID.Number, job.ID.Step), keep: logEnd},
	}
}

// EndOrphans ends what is left of jobs whose worker died, given by pipeline.
func (h *Host) EndOrphans(lost map[string][]int) error {
	var owners []proc.Owner
	for pipeline, jobs := range lost {
		for _, job := range jobs {
			// The first release marked its jobs without their factory.
			name := h.ownerName(pipeline, strconv.Itoa(job))
			owners = append(owners, h.group().Owner(name), proc.NewOwner(name))
		}
	}
	if err := proc.End(h.Hurry, owners...); err != nil {
		return fmt.Errorf("end the processes of an interrupted attempt: %w", err)
	}
	for _, owner := range owners {
		h.clear(h.scratchOf(owner), true)
	}
	return nil
}

func (h *Host) owner(pipeline, job string) proc.Owner {
	return h.group().Owner(h.ownerName(pipeline, job))
}

// ownerName includes the store's path, so that a copy of a project leaves the
// original's processes alone.
func (h *Host) ownerName(pipeline, job string) string {
	return string(h.Store) + "\x00" + pipeline + "\x00" + job
}

// group is what the marks of all the factory's jobs have in common.
func (h *Host) group() proc.Group { return proc.NewGroup(h.Factory) }

const versionTimeout = 30 * time.Second

// Version finds a program as an attempt in dir would, and returns what it says
// its version is, with its path.
func (h *Host) Version(ctx context.Context, program, dir string) (string, error) {
	path, err := FindProgram(program, h.Getenv("PATH"), dir)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	stdout, stderr := &text.Tail{Limit: 200}, &text.Tail{Limit: MaxQuote}
	exit, err := proc.Run(ctx, proc.Command{
		Owner: h.owner("", rand.Text()), Script: `exec "$1" --version`, Args: []string{path},
		Dir: dir, Env: h.Env, Stdout: stdout, Stderr: stderr,
	})
	switch {
	case err != nil:
		return "", err
	case exit.Stopped:
		return "", fmt.Errorf("%s --version did not end within %v", path, versionTimeout)
	case exit.Code != 0:
		return "", fmt.Errorf("%s --version: %v: %s", path, exit, stderr)
	default:
		return fmt.Sprintf("%s (%s)", text.Line(stdout.String()), path), nil
	}
}
