package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

// lists are the shapes of list that are measured: each writes one of so many tasks, and returns its name.
var lists = []struct {
	name  string
	write func(p project, tasks int) (source string, _ error)
}{
	{"a `prd.json` in sequence", writeStories},
	{"a checklist", writeChecklist},
	{"a folder", writeFolder},
}

const taskText = "As a reader I want to see when each of my loans is due, so that I can return it in time."

func writeStories(p project, tasks int) (string, error) {
	stories := make([]map[string]any, tasks)
	for i := range stories {
		stories[i] = map[string]any{"id": fmt.Sprint("US-", i), "title": fmt.Sprint("Story ", i), "description": taskText, "priority": i, "passes": false}
	}
	content, err := json.MarshalIndent(map[string]any{"userStories": stories}, "", "  ")
	return "prd.json", errors.Join(err, os.WriteFile(p.path("prd.json"), content, 0o600))
}

func writeChecklist(p project, tasks int) (string, error) {
	var content []byte
	for i := range tasks {
		content = fmt.Appendf(content, "- [ ] Item %d\n  - %s\n", i, taskText)
	}
	return "TODO.md", os.WriteFile(p.path("TODO.md"), content, 0o600)
}

func writeFolder(p project, tasks int) (string, error) {
	err := os.Mkdir(p.path("tasks"), 0o700)
	for i := 0; i < tasks && err == nil; i++ {
		content := fmt.Appendf(nil, "# T-%d: Task\n\n- **Status**: TODO\n\n%s\n", i, taskText)
		err = os.WriteFile(p.path(fmt.Sprintf("tasks/T-%d.md", i)), content, 0o600)
	}
	return "tasks", err
}

// tasks compares CPU times, the steps' own included.
func (b *bench) tasks(ctx context.Context) (string, bool, error) {
	var figures []string
	met := true
	for _, list := range lists {
		var trials []trial
		for _, tasks := range []int{50, 500, 200, 2000} {
			trials = append(trials, b.taskRun(list.write, tasks))
		}
		got, err := interleave(ctx, b.rounds, trials...)
		if err != nil {
			return "", false, err
		}
		small, large := got[1].seconds/got[0].seconds, got[3].seconds/got[2].seconds
		figures = append(figures, fmt.Sprintf("%s %.1f and %.1f times (%.1f s)", list.name, small, large, got[3].seconds))
		met = met && max(small, large) <= 12
	}
	return "from 50 to 500 and from 200 to 2,000: " + strings.Join(figures, "; "), met, nil
}

// taskRun runs a one-step workflow for each task of a new list. Its sample's seconds are of CPU time.
func (b *bench) taskRun(write func(project, int) (string, error), tasks int) trial {
	return func(ctx context.Context) (sample, error) {
		p, err := b.newProject(1, "true")
		if err != nil {
			return sample{}, err
		}
		source, err := write(p, tasks)
		if err != nil {
			return sample{}, err
		}
		cmd, err := p.start(ctx, b.factory, append(runArgs(1), "--tasks", source)...)
		if err == nil {
			err = cmd.Wait()
		}
		if err != nil {
			return sample{}, fmt.Errorf("run %d tasks: %w", tasks, err)
		}
		return sample{seconds: (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()}, nil
	}
}
