package workspace

import (
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/text/secret"
)

func TestScreenTellsTheUnwantedFromTheOrdinary(t *testing.T) {
	const start = `echo use postgres > readme; echo old-key-1234 > known; printf '<<<<<<< a\n>>>>>>> b\n' > guide
		mkdir -p kept/node_modules; echo x > kept/node_modules/x; yes | head -c 1100000 > large`
	screen := Screen{MaxMB: 1, Secrets: secret.New([]string{"DB_PASSWORD=postgres", "OLD_KEY=old-key-1234", "WORD_KEY=onlyletters"}, nil)}
	f := newFixture(t, start)
	for script, want := range map[string]string{
		"echo postgres > config":                            "",
		"echo onlyletters > leak":                           "leak holds the value of the secret WORD_KEY",
		"echo more >> known":                                "",
		"cp known leak":                                     "leak holds the value of the secret OLD_KEY",
		"{ yes | head -c 65540; echo old-key-1234; } > far": "far holds",
		"echo more | tee -a guide >> large":                 "",
		"mv guide moved; mv large large2":                   "",
		"printf 'Title\n=======\n' > page":                  "",
		"echo '>>>>>>> c' >> guide":                         "guide has conflict markers",
		"cp large second":                                   "second is larger than 1 MB",
		"mkdir -p kept/node_modules/a/node_modules; echo y > kept/node_modules/a/node_modules/y": "",
		"mkdir vendor; echo x > vendor/own.js":                                                   "",
		"mkdir -p env/lib; echo x | tee env/pyvenv.cfg > env/lib/x":                              "env/ is a folder of installed dependencies",
	} {
		f.work.Sh("git reset -q --hard; git clean -qfd; " + script)
		found, err := screen.Unwanted(t.Context(), f.tree, f.base)
		if got := strings.Join(found, "\n"); err != nil || len(found) > 1 || !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("after %s: %q, %v", script, got, err)
		}
	}
}
