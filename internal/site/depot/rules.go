package depot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// ruleFiles are all that a prompt reads from a project.
var ruleFiles = []string{"docs/prompts/*.md", project.FactoryRules, project.AgentRules("*"), project.WorkflowRules("*")}

// SendRules stores a checkout's prompt files as they now are, committed or not.
func (d Depot) SendRules(ctx context.Context, home string, root project.Project) error {
	files := map[string][]byte{}
	err := workspace.Walk(string(root), ruleFiles, func(name string) (err error) {
		files[name], err = os.ReadFile(root.Path(name))
		return unlessMissing(err) // It may be a link to nothing.
	})
	if err != nil {
		return err
	}
	data, err := json.Marshal(files)
	if err != nil {
		return err
	}
	return d.Files.Put(ctx, path.Join("rules", home), bytes.NewReader(data))
}

// Rules returns a folder with a checkout's prompt files, as they were last sent.
func (d Depot) Rules(ctx context.Context, home string) (project.Project, error) {
	name := path.Join("rules", home)
	digest, err := d.Files.Digest(ctx, name)
	if err != nil {
		return "", err
	}
	// Each version has its own folder, which never changes once it is whole.
	dir := d.Store.Rules(fmt.Sprintf("%.12x", sha256.Sum256([]byte(digest))))
	whole := filepath.Join(dir, "whole")
	if _, err := os.Stat(whole); err == nil || digest == "" {
		return project.Project(dir), nil
	}
	var files map[string][]byte
	if err := d.Files.Get(ctx, name, func(r io.Reader) error { return json.NewDecoder(r).Decode(&files) }); err != nil {
		return "", err
	}
	for file, content := range files {
		if !filepath.IsLocal(file) {
			return "", fmt.Errorf("the rules of %s name a file outside the project: %q", home, file)
		}
		if err := store.WriteFile(filepath.Join(dir, file), content); err != nil {
			return "", err
		}
	}
	return project.Project(dir), store.WriteFile(whole, nil)
}
