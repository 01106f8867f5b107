package loop

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/agents/loop/internal/files"
)

// Workspace gives the model the tools read, list, search, write and edit. They
// stay inside its folders, wherever a symbolic link may lead.
type Workspace struct {
	// Dir is where relative paths start.
	Dir string
	// Writable, unless empty, lists the only folders of Dir that may be changed.
	Writable []string
	// Also lists folders outside Dir that the tools may use.
	Also []string
	// ReadOnly leaves out write and edit.
	ReadOnly bool
	// Guard, if set, is asked about each absolute path that is to be read or written, and may refuse it.
	Guard func(path string, write bool) error
}

type readArgs struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty" jsonschema:"The first line to show, counting from 1."`
	EndLine   int    `json:"end_line,omitempty" jsonschema:"The last line to show."`
}

type listArgs struct {
	Path string `json:"path,omitempty" jsonschema:"A folder. The default is the workspace."`
	Glob string `json:"glob,omitempty" jsonschema:"List the files at any depth below it that match, such as *.go or src/**/*.ts."`
}

type searchArgs struct {
	Pattern string `json:"pattern" jsonschema:"A regular expression in RE2 syntax. Start it with (?i) to ignore case."`
	Path    string `json:"path,omitempty" jsonschema:"A file or a folder. The default is the workspace."`
	Glob    string `json:"glob,omitempty" jsonschema:"Search only the files that match, such as *.go."`
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

type editArgs struct {
	Path string `json:"path"`
	Old  string `json:"old" jsonschema:"The exact text to replace, with enough around it to be unique."`
	New  string `json:"new"`
	All  bool   `json:"all,omitempty" jsonschema:"Replace every occurrence."`
}

func (w Workspace) tools(n *notes, maxChars int) ([]Tool, error) {
	tree, err := files.New(files.Options{Dir: w.Dir, Writable: w.Writable, Also: w.Also, Guard: w.Guard, MaxChars: maxChars})
	if err != nil {
		return nil, fmt.Errorf("the workspace: %w", err)
	}
	n.load = tree.Whole
	changed := func(path, what string, err error) (string, error) {
		if err != nil {
			return "", err
		}
		n.used(filepath.Clean(path))
		n.changed(excerpt(what))
		return what, nil
	}

	tools := []Tool{
		NewTool("read", "Show a text file. A long one comes a range of lines at a time.", func(ctx context.Context, a readArgs) (string, error) {
			content, err := tree.Read(ctx, a.Path, a.StartLine, a.EndLine)
			if err == nil {
				n.used(filepath.Clean(a.Path))
			}
			return content, err
		}),
		NewTool("list", "List a folder, or find files by name.", func(ctx context.Context, a listArgs) (string, error) {
			return tree.List(ctx, a.Path, a.Glob)
		}),
		NewTool("search", "Find the lines of text files that match a pattern.", func(ctx context.Context, a searchArgs) (string, error) {
			return tree.Search(ctx, a.Pattern, a.Path, a.Glob)
		}),
	}
	if w.ReadOnly {
		return tools, nil
	}
	return append(tools,
		NewTool("write", "Create or replace a whole file, and any folders that it needs.", func(_ context.Context, a writeArgs) (string, error) {
			return changed(a.Path, fmt.Sprintf("wrote %s (%d bytes)", a.Path, len(a.Content)), tree.Write(a.Path, a.Content))
		}),
		NewTool("edit", "Replace a piece of text in a file.", func(_ context.Context, a editArgs) (string, error) {
			line, err := tree.Edit(a.Path, a.Old, a.New, a.All)
			return changed(a.Path, fmt.Sprintf("edited %s at line %d", a.Path, line), err)
		}),
	), nil
}
