package workflows

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// numbered repeats a format that takes a number.
func numbered(format string, count int) string {
	var all strings.Builder
	for i := range count {
		fmt.Fprintf(&all, format, i, i+1)
	}
	return all.String()
}

func TestLimits(t *testing.T) {
	const step = "steps: {id: a, run: x}\n"
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for name, c := range map[string]struct {
		// workflow makes a workflow of a given size.
		workflow func(int) string
		limit    int
		want     string
	}{
		"file size": {func(n int) string { return step + strings.Repeat("#", n-len(step)) }, 4 << 20, "the file is larger than 4 MiB"},
		"steps":     {func(n int) string { return "steps:\n" + numbered("- {id: s%[1]d, run: x}\n", n) }, 10_000, "more than 10000 steps"},
		"nesting":   {func(n int) string { return step + "x-deep: " + nested(n) }, 10_000, "max depth of 10000"},
		"merges": {func(n int) string {
			return step + "x-0: &a0 {}\n" + numbered("x-%[2]d: &a%[2]d {<<: *a%[1]d}\n", n) + fmt.Sprint("env: *a", n)
		}, 32, "nested more than 32 deep"},
		"aliases": {func(n int) string {
			return "x-big: &big " + strings.Repeat("x", 1<<20) + "\nsteps:\n" + numbered("- {id: s%[1]d, run: *big}\n", n)
		}, 15, "with its aliases expanded, the file is larger than 16 MiB"},
		"units": {func(n int) string {
			return "steps: {id: a, run: x, units: [" + numbered("{id: u%[1]d, allowed_directories: d%[1]d},", n) + "]}"
		}, 256, "1 to 256 units, not 257"},
		"name":     {func(n int) string { return step + "name: " + strings.Repeat("x", n) }, 200, "longer than 200 bytes"},
		"variable": {func(n int) string { return step + "env: {A: " + strings.Repeat("x", n) + "}" }, 100 << 10, "longer than 100 KiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := load(t, c.workflow(c.limit), "", nil); err != nil {
				t.Errorf("at the limit: %.300v", err)
			}
			if _, err := load(t, c.workflow(c.limit+1), "", nil); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("past the limit: %.300v", err)
			}
		})
	}
}

func TestAliasesInASchemaCountTowardsTheLimit(t *testing.T) {
	big := "x-big: &big {title: " + strings.Repeat("x", 1<<20) + "}\n"
	_, err := load(t, big+"steps: {id: a, run: x, produces: {path: a, schema: {anyOf: ["+strings.Repeat("*big,", 1000)+"]}}}", "", nil)
	if err == nil || !strings.Contains(err.Error(), "with its aliases expanded") {
		t.Errorf("got %.300v", err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(sample)
	f.Add("steps: &a [{id: a, run: x, produces: {path: a, schema: &s {not: *s}}}, *a]")
	for _, source := range shipped(f) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if strings.Contains(source, "/dev") {
			t.Skip("it may name a device as a schema's file")
		}
		files := fstest.MapFS{"w.yaml": {Data: []byte(source)}}
		loaded, err := Load([]string{BuiltInPrefix + "w.yaml"}, Options{BuiltIn: files, AllowMissingInputs: true})
		if err != nil {
			if problems, _ := errors.AsType[Errors](err); len(problems) == 0 {
				t.Fatalf("%T: %[1]v", err)
			}
			return
		}
		ids := map[string]bool{}
		for _, s := range loaded[0].Steps {
			if s.ID == "" || ids[s.ID] || s.Run+s.Agent+s.Approve == "" || s.Ladder.Attempts < 1 || s.Timeout <= 0 {
				t.Fatalf("it took the step %+v", s)
			}
			ids[s.ID] = true
		}
		for i, ancestors := range ancestry(loaded[0].Steps) {
			if ancestors.Bit(i) != 0 {
				t.Fatal("it took a cycle")
			}
		}
	})
}

func FuzzLoadUnits(f *testing.F) {
	f.Add(`{"units": [{"id": "a", "allowed_directories": ["src/a/**"]}, {"id": "b\/", "allowed_directories": "b"}]}`)
	f.Add("- &u {id: a, allowed_directories: [a, ./b/]}\n- {<<: *u, id: b, allowed_directories: c}")
	file := f.TempDir() + "/units"
	f.Fuzz(func(t *testing.T, source string) {
		testkit.Write(t, file, source)
		units, _ := LoadUnits(file)
		owners := map[string]string{}
		for _, u := range units {
			if !unitID.MatchString(u.ID) || len(u.AllowedDirectories) == 0 {
				t.Fatalf("it took %+v", u)
			}
			for _, dir := range u.AllowedDirectories {
				if strings.HasPrefix(dir, "/") || strings.Contains("/"+dir+"/", "/../") || owners[dir] != "" && owners[dir] != u.ID {
					t.Fatalf("it took the directory %q", dir)
				}
				owners[dir] = u.ID
			}
		}
	})
}
