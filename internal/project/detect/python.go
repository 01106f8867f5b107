package detect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

type pyproject struct {
	Project *struct {
		Extras map[string]any `toml:"optional-dependencies"`
	}
	Tool map[string]any
}

// devExtra returns the optional dependencies that contain the test tools, or "".
func (m pyproject) devExtra() string {
	return first([]string{"dev", "test", "tests"}, func(name string) bool { return m.Project != nil && m.Project.Extras[name] != nil })
}

// requirements are pip's usual lists.
var requirements = []string{"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt", "requirements-test.txt"}

// makeVenv makes an environment that git ignores, whatever the project's .gitignore says.
const makeVenv = "python3 -m venv .venv && echo '*' > .venv/.gitignore"

func python(f folder) Project {
	var m pyproject
	_ = toml.Unmarshal([]byte(f.read("pyproject.toml")), &m) // What can be read of it will do.
	declared := f.read(slices.Concat(requirements, []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile"})...)

	// Each manager's commands run in an environment of the checkout's own, so
	// that pipelines side by side do not test each other's code.
	p, run := Project{Language: "Python"}, ""
	switch {
	case f.has("uv.lock") || m.Tool["uv"] != nil && !f.has("poetry.lock"):
		extra := after(" --extra ", m.devExtra())
		p.PackageManager, p.InstallCommand, run = "uv", "uv sync"+extra, "uv run"+extra+" "
	case f.has("poetry.lock") || m.Tool["poetry"] != nil:
		p.PackageManager, p.InstallCommand, run = "poetry", "poetry install"+after(" --extras ", m.devExtra()), "poetry run "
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
	case mentioned(declared, "pytest") != "" || f.has("pytest.ini", "conftest.py", "tests/conftest.py"):
		p.TestingFramework, p.TestCommand = "pytest", run+"pytest"
	case f.has("manage.py"):
		p.TestingFramework, p.TestCommand = "unittest", interpreter+" manage.py test"
	case i >= 0 && mentioned(f.read(f.files[i]), "unittest") != "":
		p.TestingFramework, p.TestCommand = "unittest", interpreter+" -m unittest discover"
		if dir := filepath.Dir(f.files[i]); (dir == "tests" || dir == "test") && !f.has(dir+"/__init__.py") {
			p.TestCommand += " -s " + dir // Discovery enters only packages.
		}
	}

	lint := map[string]string{"ruff": "ruff check .", "flake": "flake8"}[mentioned(declared, "ruff", "flake")]
	if f.has("ruff.toml", ".ruff.toml") {
		lint = "ruff check ."
	}
	p.QualityCheck = after(run, lint)
	if m.Tool["mypy"] != nil || f.has("mypy.ini") {
		p.QualityCheck = all(p.QualityCheck, run+"mypy .")
	}
	return p
}

func pipInstall(f folder, m pyproject) string {
	args := ""
	for _, name := range requirements {
		if f.has(name) {
			args += " -r " + name
		}
	}
	if args == "" && (m.Project != nil || f.has("setup.py")) {
		args = " -e ."
		if m.devExtra() != "" {
			args = " -e '.[" + m.devExtra() + "]'"
		}
	}
	return after(makeVenv+" && .venv/bin/python -m pip install", args)
}
