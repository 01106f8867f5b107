package launch

import (
	"context"
	"io"
	"maps"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// With returns a shell of the same job whose environment has more entries.
func (s *Shell) With(entries []string) *Shell {
	other := *s
	other.env = maps.Clone(s.env)
	maps.Copy(other.env, parseEnvironment(entries))
	return &other
}

// ScratchDir returns a folder that lasts as long as the job, and that no confined process can change.
func (s *Shell) ScratchDir() (string, error) { return s.scratch.own, s.scratch.makeOnce(s.scratch.own) }

// Try is [Shell.Pass] that also returns the last bytes of what the scripts printed.
func (s *Shell) Try(ctx context.Context, kind string, scripts []string, limit int) (*escalation.Failure, string) {
	from, printed := s.log.size(), &text.Tail{Limit: limit}
	failure := s.Pass(ctx, kind, scripts)
	_, err := io.Copy(printed, s.printed(from))
	s.WarnIf(err, "could not read back what the checks printed")
	return failure, printed.String()
}
