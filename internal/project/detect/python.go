package detect

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

type pyproject struct {
	Project *struct {
		Dependencies []string
		Extras       map[string]any `toml:"optional-dependencies"`
	}
	Groups map[string]any `toml:"dependency-groups"`
	Tool   map[string]any
}

func readPyproject(f folder) (m pyproject) {
	_ = toml.Unmarshal([]byte(f.read("pyproject.toml")), &m) // What can be read of it will do.
	return m
}

// devNames are what projects call the dependencies of their tests and linters.
var devNames = []string{"dev", "develop", "test", "tests", "testing", "lint", "typing"}

func devSets(sets map[string]any) []string {
	return slices.DeleteFunc(slices.Clone(devNames), func(name string) bool { return sets[name] == nil })
}

// devExtras returns the optional dependencies that contain the test tools.
func (m pyproject) devExtras() []string {
	if m.Project == nil {
		return nil
	}
	return devSets(m.Project.Extras)
}

// setting returns a value of a tool's table, or nil.
func (m pyproject) setting(tool, key string) any {
	table, _ := m.Tool[tool].(map[string]any)
	return table[key]
}

// flags returns the flag before each of the values.
func flags(flag string, values []string) (all string) {
	for _, value := range values {
		all += " " + flag + " " + value
	}
	return all
}

// requirements are pip's usual lists.
var requirements = []string{
	"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt", "requirements-test.txt", "requirements_test.txt",
	"test-requirements.txt", "requirements/dev.txt", "requirements/test.txt",
}

// pythonInstalls reports whether the project's install command brings a tool. A table of settings for it does not.
func pythonInstalls(f folder, tool string) bool {
	m := readPyproject(f)
	declared := []any{m.setting("uv", "dev-dependencies"), m.setting("pdm", "dev-dependencies"), m.setting("pixi", "dependencies")}
	for _, key := range []string{"dependencies", "dev-dependencies", "group"} {
		declared = append(declared, m.setting("poetry", key))
	}
	for _, name := range devSets(m.Groups) {
		declared = append(declared, m.Groups[name])
	}
	if m.Project != nil {
		declared = append(declared, m.Project.Dependencies)
		for _, name := range m.devExtras() {
			declared = append(declared, m.Project.Extras[name])
		}
	}
	return mentioned(fmt.Sprint(declared...)+"\n"+f.read(append([]string{"Pipfile"}, requirements...)...), strings.TrimRight(tool, "0123456789")) != ""
}

// makeVenv makes an environment that git ignores, whatever the project's .gitignore says.
const makeVenv = "python3 -m venv .venv && echo '*' > .venv/.gitignore"

func python(f folder) Project {
	m := readPyproject(f)
	declared := f.read(slices.Concat(requirements, []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile"})...)

	// Each manager's commands run in an environment of the checkout's own, so
	// that pipelines side by side do not test each other's code.
	p, run := Project{Language: "Python"}, ""
	switch {
	case f.has("uv.lock") || m.Tool["uv"] != nil && !f.has("poetry.lock"):
		extra := flags("--extra", m.devExtras()) + flags("--group", slices.DeleteFunc(devSets(m.Groups), func(name string) bool { return name == "dev" }))
		p.PackageManager, p.InstallCommand, run = "uv", "uv sync"+extra, "uv run"+extra+" "
	case f.has("poetry.lock") || m.Tool["poetry"] != nil:
		p.PackageManager, p.InstallCommand, run = "poetry", "poetry install"+flags("--extras", m.devExtras()), "poetry run "
	case f.has("pixi.lock"):
		p.PackageManager, p.InstallCommand, run = "pixi", "pixi install", "pixi run "
	case f.has("pdm.lock"):
		p.PackageManager, p.InstallCommand, run = "pdm", "pdm install", "pdm run "
	case f.has("Pipfile"):
		p.PackageManager, p.InstallCommand, run = "pipenv", "pipenv install --dev", "pipenv run "
	default:
		p.PackageManager, p.InstallCommand = "pip", pipInstall(f, m)
	}
	interpreter := run + "python"
	if run == "" {
		interpreter = "python3"
		if p.InstallCommand != "" {
			interpreter = ".venv/bin/python"
		}
		run = interpreter + " -m "
	}

	isTest := func(file string) bool {
		return strings.HasPrefix(filepath.Base(file), "test") && filepath.Ext(file) == ".py"
	}
	switch i := slices.IndexFunc(f.files, isTest); {
	case mentioned(declared, "pytest") != "" || f.has("pytest.ini", "conftest.py", "tests/conftest.py") || i >= 0 && mentioned(f.read(f.files[i]), "pytest") != "":
		p.TestingFramework, p.TestCommand = "pytest", run+"pytest"
		addPytest(f, &p)
	case f.has("manage.py"):
		p.TestingFramework, p.TestCommand = "unittest", interpreter+" manage.py test"
	case i >= 0 && mentioned(f.read(f.files[i]), "unittest") != "":
		p.TestingFramework, p.TestCommand = "unittest", interpreter+" -m unittest discover"
		if dir := filepath.Dir(f.files[i]); (dir == "tests" || dir == "test") && !f.has(dir+"/__init__.py") {
			p.TestCommand += " -s " + dir // Discovery enters only packages.
		}
	case f.has("{test,tests}/**/test_*.py"):
		p.TestingFramework, p.TestCommand = "pytest", run+"pytest"
		addPytest(f, &p)
	}

	p.QualityCheck = pythonChecks(f, m, run)
	return p
}

// addPytest sees to it that tests which need pytest have it, where the project does not declare it.
func addPytest(f folder, p *Project) {
	switch {
	case pythonInstalls(f, "pytest"):
	case p.PackageManager == "uv":
		p.TestCommand = strings.Replace(p.TestCommand, "uv run", "uv run --with pytest", 1)
	case p.PackageManager == "pip" && p.InstallCommand != "":
		p.InstallCommand += " pytest"
	default:
		f.note("pytest is needed, and is not among the dependencies.")
	}
}

// mypyFiles matches mypy's own list of what to check, in an INI file.
var mypyFiles = regexp.MustCompile(`(?m)^\[mypy\][^\[]*^(?:files|packages|modules) *=`)

// pythonChecks returns the command for the linters that the project installs. Run starts an installed tool.
func pythonChecks(f folder, m pyproject, run string) string {
	uses := func(tool string, configured bool) bool {
		if configured && !pythonInstalls(f, tool) {
			f.note("%s is configured, but nothing installs it, so it is not used.", tool)
		}
		return pythonInstalls(f, tool)
	}
	var lint, types string
	if uses("ruff", m.Tool["ruff"] != nil || f.has("ruff.toml", ".ruff.toml")) {
		lint = "ruff check ."
	} else if uses("flake8", f.has(".flake8")) {
		lint = "flake8" + when(strings.HasPrefix(run, ".venv/") && !f.has(".flake8", "setup.cfg", "tox.ini"), " --extend-exclude .venv")
	}
	ini := f.read("mypy.ini", ".mypy.ini", "setup.cfg")
	if configured := m.Tool["mypy"] != nil || strings.Contains(ini, "[mypy]"); configured && uses("mypy", configured) {
		listed := mypyFiles.MatchString(ini) || m.setting("mypy", "files") != nil || m.setting("mypy", "packages") != nil || m.setting("mypy", "modules") != nil
		types = "mypy" + when(!listed, cmp.Or(when(f.has("src"), " src"), " ."))
	} else if configured := m.Tool["pyright"] != nil || f.has("pyrightconfig.json"); configured && uses("pyright", configured) {
		types = "pyright"
	}
	return all(after(run, lint), after(run, types))
}

func pipInstall(f folder, m pyproject) string {
	args := flags("-r", slices.DeleteFunc(slices.Clone(requirements), func(name string) bool { return !f.has(name) }))
	switch extras := m.devExtras(); {
	case len(extras) > 0:
		args += " -e '.[" + strings.Join(extras, ",") + "]'"
	case m.Project != nil && (args == "" || f.has("src")) || f.has("setup.py") && !f.has("requirements.txt"):
		args += " -e ."
	}
	if groups := devSets(m.Groups); len(groups) > 0 { // Older releases of pip do not know groups.
		args = " --upgrade pip && .venv/bin/python -m pip install" + args + flags("--group", groups)
	}
	return after(makeVenv+" && .venv/bin/python -m pip install", args)
}

// inEnvironment has an entry point find a Python part's tools, if its recipe takes them from the PATH.
func inEnvironment(command, recipe string, f folder, parts []part) string {
	i := slices.IndexFunc(parts, func(p part) bool { return p.Language == "Python" && p.folder.dir == f.dir })
	if i < 0 || parts[i].InstallCommand == "" || mentioned(recipe, "uv", "poetry", "pipenv", "pdm", "venv") != "" ||
		mentioned(recipe, strings.Fields(parts[i].stack.tools)...) == "" {
		return command
	}
	if manager := parts[i].PackageManager; manager != "pip" {
		return manager + " run " + strings.ReplaceAll(command, "&& ", "&& "+manager+" run ")
	}
	return "(. .venv/bin/activate && " + command + ")"
}
