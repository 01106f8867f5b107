package tasks

import (
	"errors"
	"testing"
)

// Every kind of source, and every format, keeps the contract of Source.
func TestSourcesMarkAndReopen(t *testing.T) {
	for _, s := range samples {
		t.Run(s.source, func(t *testing.T) {
			name, _ := s.install(t, func(content string) string { return content })
			source := Find(name)
			load := func() Task {
				list, err := source.Load(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				task, _ := list.Find(s.id)
				return task
			}
			title := load().Title
			if err := source.SetDone(t.Context(), s.id, "Zzz, quite different: 9876543210", true); !errors.Is(err, ErrReplaced) {
				t.Errorf("with another task's title: %v", err)
			}
			for _, want := range []Status{Done, Done, Open, Open} {
				if err := source.SetDone(t.Context(), s.id, title, want == Done); err != nil || load().Status != want {
					t.Errorf("the task is %s, want %s: %v", load().Status, want, err)
				}
			}
		})
	}
}
