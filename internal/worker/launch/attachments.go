package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
)

const (
	// maxInline is about what providers take in one request.
	maxInline = 20 << 20
	// maxQuoted is the longest text that is put in the prompt as well.
	maxQuoted = 32 << 10
)

var unsafeInName = regexp.MustCompile(`[^\w.-]`)

// attach copies the step's attachments to where the agent may read them, and
// sorts them by how it takes them.
func attach(sh *Shell, profile agents.Profile, task *agents.Task, parts *prompt.Parts) error {
	var copies []string
	for i, entry := range sh.Job.Step.Attachments {
		name := template.Fill(entry, sh.Job.Values)
		delivery, err := Delivery(sh.Job.AgentName, profile, name)
		if err != nil {
			return err
		}
		if sh.Job.Mode != beads.Work {
			continue // They may be what did not fit.
		}
		path := filepath.Join(sh.scratch.dir, fmt.Sprintf("%d-%s", i+1, unsafeInName.ReplaceAllString(filepath.Base(name), "_")))
		if task.Guard != nil && filepath.IsLocal(name) { // An earlier step may have made it a link.
			if err := task.Guard(sh.Path(name), false); err != nil {
				return fmt.Errorf("the attachment %w", err)
			}
		}
		size, err := copyFile(sh.Path(name), path)
		if errors.Is(err, fs.ErrNotExist) { // A worktree lacks what the user has not committed.
			size, err = copyFile(project.Project(sh.Project).Path(name), path)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("the attachment %s does not exist", name)
		case err != nil:
			return fmt.Errorf("the attachment %s: %w", name, err)
		case delivery == agents.Inline && size > maxInline:
			return fmt.Errorf("the attachment %s is larger than %d MiB", name, maxInline>>20)
		case delivery == agents.Inline:
			task.Attachments = append(task.Attachments, agents.Attachment(path))
		}
		attachment := prompt.Attachment{Name: name, Path: path, Inline: delivery == agents.Inline}
		if !attachment.Inline && size <= maxQuoted && agents.Attachment(path).Media() == agents.File {
			if content, err := os.ReadFile(path); err == nil && utf8.Valid(content) && !bytes.ContainsRune(content, 0) {
				attachment.Text = string(content)
			}
		}
		parts.Attachments = append(parts.Attachments, attachment)
		copies = append(copies, path)
	}
	if len(copies) > 0 {
		sh.env["RALPH_ATTACHMENTS"] = strings.Join(copies, "\n")
	}
	return nil
}

// Delivery returns how an agent takes the file so named, or an error if it cannot.
func Delivery(agent string, profile agents.Profile, file string) (agents.Delivery, error) {
	media := agents.Attachment(file).Media()
	if delivery, takes := profile.Attachments[media]; takes {
		return delivery, nil
	}
	return "", fmt.Errorf("the agent %s cannot take %s: it takes no %s attachments", agent, file, media)
}

func copyFile(from, to string) (size int64, err error) {
	if info, err := os.Stat(from); err != nil {
		return 0, err
	} else if !info.Mode().IsRegular() {
		return 0, errors.New("it is not a regular file")
	}
	source, err := os.Open(from)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	if err := os.RemoveAll(to); err != nil { // It is not to be followed, should it be a link.
		return 0, err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(target, source)
	return size, errors.Join(err, target.Close())
}
