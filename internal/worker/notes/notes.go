// Package notes keeps what a job must remember across a crash, when its result
// never reaches the journal.
//
// Any note can be missing: it may have been deleted, or written on another host.
// So each reader here says what is done without its note, and that never lets
// work pass which the note would have stopped.
package notes

import (
	"encoding/json"
	"os"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Book holds one pipeline's notes. A bead is named by the number of its first job.
type Book struct {
	Store    store.Dir
	Pipeline string
}

func (b Book) read(number int, kind string) (content string, found bool) {
	path, _ := b.Store.FindNote(b.Pipeline, number, kind)
	data, err := os.ReadFile(path)
	return string(data), err == nil
}

func (b Book) write(number int, kind, content string) error {
	return store.WriteFile(b.Store.Note(b.Pipeline, number, kind), []byte(content))
}

// Start returns the commit that a bead began at, or "". Without the note, the
// commit is worked out from the history, erring on the early side.
func (b Book) Start(first int) string {
	commit, _ := b.read(first, "start")
	return commit
}

// SetStart notes the commit that a bead begins at.
func (b Book) SetStart(first int, commit string) error { return b.write(first, "start", commit) }

// Head returns the last commit that the factory made in a worktree, or "". Without
// the note, a pipeline that has lost both its worktree and its branch does not go on.
func (b Book) Head(tree beads.Tree) string {
	commit, _ := b.read(int(tree), "head")
	return commit
}

// SetHead notes how far a worktree has come, in case it is deleted along with its branch.
func (b Book) SetHead(tree beads.Tree, commit string) error {
	return b.write(int(tree), "head", commit)
}

// Began returns when a bead first asked this, by the clock that dates this host's
// files. Without the note that is now, so no older file passes for the bead's work.
func (b Book) Began(first int) (time.Time, error) {
	path, found := b.Store.FindNote(b.Pipeline, first, "began")
	if !found {
		if err := store.WriteFile(path, nil); err != nil {
			return time.Now(), err
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return time.Now(), err
	}
	return info.ModTime(), nil
}

// Baseline returns the digest of the workspace before a job's agent ran, or "".
// Without the note, what that job changed is no sign of work.
func (b Book) Baseline(job int) string {
	digest, _ := b.read(job, "baseline")
	return digest
}

// SetBaseline notes the digest of the workspace before a job's agent runs.
func (b Book) SetBaseline(job int, digest string) error { return b.write(job, "baseline", digest) }

// DropBaseline forgets the baseline of a job that has changed nothing.
func (b Book) DropBaseline(job int) error { return b.write(job, "baseline", "") }

// Swept reports whether the work that was abandoned after a job has been set aside. Without
// the note that is done again, which keeps an interrupted attempt's files on a ref.
func (b Book) Swept(after int) bool {
	_, found := b.read(after, "swept")
	return found
}

// SetSwept notes that the work that was abandoned after a job has been set aside.
func (b Book) SetSwept(after int) error { return b.write(after, "swept", "") }

// Proposing reports whether a job has begun to open a pull request. Without the note, any job but the landing's first asks the forge.
func (b Book) Proposing() bool {
	_, found := b.read(0, "pr")
	return found
}

// SetProposing is called before a pull request is opened.
func (b Book) SetProposing() error { return b.write(0, "pr", "") }

// Resolution is a merge that an agent has had a hand in, and that has passed its checks.
type Resolution struct {
	// Merged has both Work, and the target as it was at Onto.
	Work, Onto, Merged string
}

// Resolution returns the landing's last. Without the note, an agent resolves the merge again.
func (b Book) Resolution() (r Resolution) {
	content, _ := b.read(0, "resolution")
	_ = json.Unmarshal([]byte(content), &r) // What cannot be read is no note.
	return r
}

// SetResolution is called before the target is moved, which git may refuse.
func (b Book) SetResolution(r Resolution) error {
	data, _ := json.Marshal(r) // It holds only text.
	return b.write(0, "resolution", string(data))
}

// SurveyState says what is known of the protected files since a bead's agent last ran.
type SurveyState int

// The states of a survey.
const (
	// NoSurvey is right for a bead whose agent has not run. After a job that
	// was killed, it means that the protected files must be judged without the note.
	NoSurvey SurveyState = iota
	// SurveyOpen means that an agent has run, and nothing has checked the files since.
	SurveyOpen
	// SurveyClosed means that the files have been checked.
	SurveyClosed
)

// closed takes the place of a survey, so that one which was checked differs from one which was lost.
const closed = "closed"

// Survey returns the state of a bead's protected files before its agent ran, if that survey is open.
func (b Book) Survey(first int) (workspace.Survey, SurveyState) {
	var survey workspace.Survey
	switch content, _ := b.read(first, "survey"); {
	case content == closed:
		return survey, SurveyClosed
	case json.Unmarshal([]byte(content), &survey) != nil:
		return workspace.Survey{}, NoSurvey
	default:
		return survey, SurveyOpen
	}
}

// OpenSurvey notes the state of a bead's protected files before its agent runs.
func (b Book) OpenSurvey(first int, survey workspace.Survey) error {
	data, _ := json.Marshal(survey) // It holds only text.
	return b.write(first, "survey", string(data))
}

// CloseSurvey notes that a bead's protected files have been checked.
func (b Book) CloseSurvey(first int) error { return b.write(first, "survey", closed) }

// LiftedTicks returns the ticks that a landing has taken off the checkout's task lists, and is yet to make
// again. Without the note those tasks are open, and a run says that their pipelines have completed them.
func (b Book) LiftedTicks() (ticks []beads.Task) {
	content, _ := b.read(0, "ticks")
	_ = json.Unmarshal([]byte(content), &ticks) // What cannot be read is no note.
	return ticks
}

// SetLiftedTicks notes ticks before they are taken off, and nil once they are back.
func (b Book) SetLiftedTicks(ticks []beads.Task) error {
	data, _ := json.Marshal(ticks) // It holds only text.
	return b.write(0, "ticks", string(data))
}
