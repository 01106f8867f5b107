package launch

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// manifest is all that a unit's worker is told of its place.
type manifest struct {
	Unit               string    `json:"unit"`
	Description        string    `json:"description"`
	AllowedDirectories []string  `json:"allowed_directories"`
	Pipeline           string    `json:"pipeline"`
	Step               string    `json:"step"`
	Agent              string    `json:"agent"`
	ConfigPath         string    `json:"config_path"`
	Overrides          overrides `json:"overrides"`
}

// overrides are what the parent pipeline lays over the configuration.
type overrides struct {
	Inputs      map[string]string `json:"inputs"`
	Model       string            `json:"model,omitempty"`
	Permissions string            `json:"permissions,omitempty"`
}

type checkpoint struct {
	Attempt int       `json:"attempt"`
	Started time.Time `json:"started"`
	// Commit is the one that the unit's work began at.
	Commit string `json:"commit"`
}

// furnishUnit fills the unit's private folder, and points its process there.
func furnishUnit(sh *Shell, start string, task agents.Task, attachments []prompt.Attachment, system, whole string) error {
	job, unit := sh.Job, sh.Job.Unit
	if unit == nil {
		return nil
	}
	dir := filepath.Join(sh.Dir, workspace.UnitsFolder, unit.ID)
	if task.Guard != nil { // An earlier step may have put a link on the way.
		if err := task.Guard(dir, true); err != nil {
			return err
		}
	}
	step, _, _ := strings.Cut(job.ID.Step, "/")
	m := manifest{
		unit.ID, unit.Description, unit.AllowedDirectories, job.ID.Pipeline, step, job.AgentName,
		project.Project(sh.Project).ConfigFile(), overrides{Inputs: map[string]string{}, Permissions: string(task.Permissions)},
	}
	for name, input := range job.Inputs {
		m.Overrides.Inputs[name] = input.Value
	}
	if job.Agent != nil {
		m.Overrides.Model = job.Agent.Model
	}
	sh.env["RALPH_WORKER_MANIFEST"] = filepath.Join(dir, "worker-manifest.json")
	files := map[string][]byte{"tmp/prompt.md": []byte(whole), "tmp/system-prompt.md": []byte(system)}
	for name, value := range map[string]any{
		"worker-manifest.json": m,
		"tmp/checkpoint.json":  checkpoint{job.Try, job.Since, start},
		"tmp/attachments.json": append([]prompt.Attachment{}, attachments...),
	} {
		files[name], _ = json.MarshalIndent(value, "", "  ") // They hold nothing that cannot be encoded.
	}
	err := os.RemoveAll(dir)
	for name, content := range files {
		err = errors.Join(err, store.WriteFile(filepath.Join(dir, name), content))
	}
	return err
}
