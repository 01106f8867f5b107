package prompt

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/workflows"
)

//go:embed builtin/*.md
var builtIn embed.FS

const (
	// extensionsLine stands between the built-in text and the project's text.
	extensionsLine = "--- Project Extensions ---"
	// MaxFile keeps one file from filling an agent's context.
	MaxFile = 256 << 10
)

// Sources say where the text of a step's prompt comes from.
type Sources struct {
	// Project's files are read anew for every attempt. If it is "", only built-in text is used.
	Project project.Project
	// BuiltIn contains agents/NAME/AGENTS.md and workflows/NAME.md. It may be nil.
	BuiltIn fs.FS
	// Agent and Workflow are names, and File is the workflow's file. Any may be "".
	Agent, Workflow, File string
}

func builtInText(name string) string {
	content, _ := builtIn.ReadFile("builtin/" + name + ".md") // The names are this package's own.
	return strings.TrimSpace(string(content))
}

// commentOrCode matches code too, so that no comment is found inside that.
var commentOrCode = regexp.MustCompile("(?ms)[ \\t]*<!--.*?-->|^ *```.*?^ *```|^ *~~~.*?^ *~~~|``[^\\n]+?``|`[^`\\n]+`")

// uncommented leaves out the notes for people, such as what the factory knows of a lesson.
func uncommented(markdown string) string {
	return commentOrCode.ReplaceAllStringFunc(markdown, func(match string) string {
		if strings.HasSuffix(match, "-->") {
			return ""
		}
		return match
	})
}

// read returns one of the project's files, or "" if there is none. Its fields
// must be among the allowed fields.
func (s Sources) read(name string, allowed func(template.Field) error) (string, error) {
	if s.Project == "" || name == "" {
		return "", nil
	}
	path := s.Project.Path(name)
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > MaxFile) {
		return "", fmt.Errorf("%s: it must be a file of at most %d KiB", name, MaxFile>>10)
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	content := strings.ReplaceAll(text.Decode(data), "\r\n", "\n")
	spoken := strings.TrimSpace(uncommented(content))
	var problems workflows.Errors
	for n, line := range strings.Split(content, "\n") {
		for _, field := range template.Fields(line) {
			if err := allowed(field); err != nil && slices.Contains(template.Fields(spoken), field) {
				problems = append(problems, workflows.Error{File: name, Line: n + 1, Column: strings.Index(line, "{{") + 1, Message: err.Error()})
			}
		}
	}
	if len(problems) > 0 {
		return "", problems
	}
	return spoken, nil
}

// Stable refuses a field that would make the standing instructions differ between tasks or attempts.
func Stable(field template.Field) error {
	if root, _ := field.Root(); root != "config" && root != "project" {
		return fmt.Errorf("{{%s}} changes from task to task, so it cannot stand in the system prompt; put it in docs/prompts/boot.md or in a step's prompt", field)
	}
	return field.Check()
}

// InRules is Stable for the files that {{project.rules}} stands for.
func InRules(field template.Field) error {
	if field == template.Rules {
		return fmt.Errorf("{{%s}} cannot stand in the rules themselves", field)
	}
	return Stable(field)
}

func inBoot(field template.Field) error {
	if root, _ := field.Root(); root == "steps" {
		return fmt.Errorf("{{%s}} belongs to one workflow; put it in a step's prompt", field)
	}
	return field.Check()
}

func promptFile(name string) string { return "docs/prompts/" + name + ".md" }

// extended returns a built-in text with the project's file of that name after it.
func (s Sources) extended(name string, allowed func(template.Field) error) (string, error) {
	extension, err := s.read(promptFile(name), allowed)
	return extend(builtInText(name), extension), err
}

func extend(base, extension string) string {
	if extension == "" {
		return base
	}
	return paragraphs(base, extensionsLine, extension)
}

// paragraphs joins the texts that are not blank.
func paragraphs(texts ...string) string {
	var kept []string
	for _, t := range texts {
		t = strings.TrimSpace(t)
		if t != "" {
			kept = append(kept, t)
		}
	}
	return strings.Join(kept, "\n\n")
}

// System returns the text of that layer, its fields not filled. So do the methods below.
func (s Sources) System() (string, error) { return s.extended("system", Stable) }

// Methodology is as System.
func (s Sources) Methodology() (string, error) { return s.extended("methodology", Stable) }

// Boot returns the template of the Task layer.
func (s Sources) Boot() (string, error) { return s.extended("boot", inBoot) }

// ProjectRules returns what {{project.rules}} stands for.
func (s Sources) ProjectRules() (string, error) { return s.read(promptFile("rules"), InRules) }

// Rules returns the rules of the project, the factory, the agent and the workflow, in that order.
func (s Sources) Rules() (string, error) {
	var (
		texts    []string
		problems []error
	)
	add := func(files ...string) {
		for _, file := range slices.Compact(files) {
			content, err := s.read(file, InRules)
			texts, problems = append(texts, content), append(problems, err)
		}
	}
	add(promptFile("rules"), project.FactoryRules)
	texts = append(texts, s.builtInRules("agents/"+s.Agent+"/AGENTS.md"))
	add(project.AgentRules(s.Agent))
	if file, isBuiltIn := strings.CutPrefix(s.File, workflows.BuiltInPrefix); isBuiltIn {
		texts = append(texts, s.builtInRules(strings.TrimSuffix(file, filepath.Ext(file))+".md"))
	}
	add(project.WorkflowRules(project.Name(strings.TrimPrefix(s.File, workflows.BuiltInPrefix))), project.WorkflowRules(s.Workflow))
	return paragraphs(texts...), errors.Join(problems...)
}

func (s Sources) builtInRules(name string) string {
	if s.BuiltIn == nil {
		return ""
	}
	content, _ := fs.ReadFile(s.BuiltIn, name) // Most agents and workflows have none.
	return string(content)
}

// Check reports what is wrong with the project's files.
func (s Sources) Check() error {
	_, system := s.Standing(Layers{})
	_, boot := s.Boot()
	return errors.Join(system, boot)
}
