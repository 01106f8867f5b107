package workflows

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFollowGoesWithAPullRequest(t *testing.T) {
	for _, c := range []struct {
		keys, config string
		opts         Options
		want         string
	}{
		{keys: "follow: true", config: "land: merge", want: "pr true"},
		{keys: "land: pr", config: "follow: true", want: "pr true"},
		{keys: "land: pr\nfollow: false", config: "follow: true", want: "pr false"},
		{keys: "land: pr\nfollow: false", opts: Options{Follow: true}, want: "pr true"},
		{keys: "land: merge", config: "follow: true", want: "merge false"},
		{keys: "follow: true", opts: Options{Land: LandBranch}, want: "branch false"},
		{keys: "land: merge\nfollow: true", want: "follow needs land: pr, not land: merge"},
		{config: "poll: 0s", want: "poll must be more than zero"},
	} {
		dir := t.TempDir()
		file := filepath.Join(dir, "w.yaml")
		c.opts.ConfigFile = filepath.Join(dir, "config.yaml")
		for path, content := range map[string]string{file: c.keys + "\nsteps: {id: a, run: x}", c.opts.ConfigFile: c.config} {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		loaded, err := Load([]string{file}, c.opts)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(loaded[0].Land, " ", loaded[0].Follow)
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
