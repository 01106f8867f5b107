package worker

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const versionTimeout = 30 * time.Second

// Version finds a program as an attempt in dir would, and returns what it says
// its version is, with its path.
func (r *Runner) Version(ctx context.Context, program, dir string) (string, error) {
	path, err := FindProgram(program, r.Getenv("PATH"), dir)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	stdout, stderr := &text.Tail{Limit: 200}, &text.Tail{Limit: maxQuote}
	exit, err := proc.Run(ctx, proc.Command{
		Owner: r.owner("", rand.Text()), Script: `exec "$1" --version`, Args: []string{path},
		Dir: dir, Env: r.Env, Stdout: stdout, Stderr: stderr,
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
