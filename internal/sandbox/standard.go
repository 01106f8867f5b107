package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Env reads a process's environment.
type Env func(name string) string

// Home returns a path in the home folder, or "" if there is no such folder.
func (e Env) Home(name string) string { return below(e("HOME"), name) }

// Folder returns a path in the folder that a variable names, or else in a folder of the home folder.
func (e Env) Folder(variable, standard, name string) string {
	return below(cmp.Or(e(variable), e.Home(standard)), name)
}

func below(dir, name string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, name)
}

// has reports whether a program is on the PATH.
func (e Env) has(program string) bool { return e.find(program) != "" }

// find leaves out relative folders, which a workspace could fill.
func (e Env) find(program string) string {
	for _, dir := range filepath.SplitList(e("PATH")) {
		if isProgram(below(dir, program)) {
			return below(dir, program)
		}
	}
	return ""
}

// systemTemp is the folder that programs use without asking.
const systemTemp = "/tmp"

// services are sockets through which a process could have something run outside the sandbox.
var services = []string{
	"/run/user", "/run/dbus", "/run/systemd/private", "/run/screen", "/run/snapd.socket", "/run/libvirt", "/var/snap/lxd", "/var/lib/incus",
	"/var/run/docker.sock", "/run/docker", "/run/containerd", "/run/podman",
}

// The usual stores of credentials, in the home folder and in its folder for configuration.
var (
	homeCredentials = []string{
		".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".colima", ".orbstack", ".netrc", ".git-credentials", ".git-credential-cache", ".pgpass", ".pypirc",
		".vault-token", ".password-store", ".terraform.d/credentials.tfrc.json", ".cargo/credentials.toml", ".cargo/credentials", ".gem/credentials",
		".local/share/keyrings", ".mozilla", "Library/Cookies", "Library/Application Support/Google/Chrome", "Library/Application Support/Firefox",
	}
	configCredentials = []string{"gh", "hub", "glab-cli", "git/credentials", "gcloud", "op", "nats", "google-chrome", "chromium"}
)

// Standard returns the policy that every confined process starts from, given the factory's own environment. It hides
// other programs' temporary files, the system's services and the usual stores of credentials.
func Standard(env Env, temp string) *Policy {
	p := &Policy{Temp: temp}
	p.Hide(systemTemp, os.TempDir(), env("TMPDIR"), env("XDG_RUNTIME_DIR"), env("TMUX_TMPDIR"))
	p.Hide(services...)
	p.Reach(env("HOME"))
	for _, name := range homeCredentials {
		p.Hide(env.Home(name))
	}
	for _, name := range configCredentials {
		p.Hide(env.Home(".config/"+name), below(env("XDG_CONFIG_HOME"), name))
	}
	p.Hide(env.Folder("XDG_CACHE_HOME", ".cache", "git/credential"), env.Folder("XDG_CACHE_HOME", ".cache", "huggingface/token"))
	p.Hide(env("SSH_AUTH_SOCK"), env("GH_CONFIG_DIR"), env("GNUPGHOME"), strings.TrimPrefix(env("DOCKER_HOST"), "unix://"))
	for _, name := range []string{"CREDS", "NKEY", "TLSKEY"} {
		p.Hide(env("RALPH_NATS_"+name), env("NATS_"+name))
	}
	return p
}

// WriteCaches lets the process use the caches of builds and package managers. A cache
// is made if its program is installed, since the process could not make it.
func (p *Policy) WriteCaches(env Env) {
	goPath, _, _ := strings.Cut(cmp.Or(env("GOPATH"), env.Home("go")), ":")
	for _, cache := range []struct{ dir, program string }{
		{env.Folder("XDG_CACHE_HOME", ".cache", ""), "sh"},
		{env.Home("Library/Caches"), ""},
		{below(goPath, "pkg"), "go"}, {env("GOCACHE"), "go"}, {env("GOMODCACHE"), "go"},
		{cmp.Or(env("npm_config_cache"), env("NPM_CONFIG_CACHE"), env.Home(".npm")), "npm"},
		{env.Folder("XDG_DATA_HOME", ".local/share", "pnpm/store"), "pnpm"}, {env.Home("Library/pnpm/store"), ""},
		{env.Home(".yarn/berry"), "yarn"}, {env.Home(".bun/install/cache"), "bun"},
		{env.Folder("CARGO_HOME", ".cargo", "registry"), "cargo"}, {env.Folder("CARGO_HOME", ".cargo", "git"), "cargo"},
		{env("CARGO_TARGET_DIR"), "cargo"}, {env("UV_CACHE_DIR"), "uv"}, {env("PIP_CACHE_DIR"), "pip"},
		{env.Home(".m2/repository"), "java"}, {env.Home(".m2/wrapper"), "java"}, {env.Folder("GRADLE_USER_HOME", ".gradle", ""), "java"},
		{env.Home(".nuget/packages"), "dotnet"},
	} {
		if filepath.IsAbs(cache.dir) && !exists(cache.dir) && env.has(cache.program) {
			_ = os.MkdirAll(cache.dir, 0o700) // Without it the program says what it lacks.
		}
		p.Write(cache.dir)
	}
}

// withheld are the variables that give access to a forge, to ssh keys, to the desktop or to a cluster.
var withheld = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "GL_TOKEN", "CI_JOB_TOKEN",
	"GITEA_TOKEN", "FORGEJO_TOKEN", "BITBUCKET_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
	"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "VSCODE_GIT_IPC_HANDLE",
	"DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "TMUX",
	"NATS_CREDS", "NATS_NKEY", "NATS_USER", "NATS_PASSWORD", "NATS_TOKEN", "NATS_TLSKEY",
}

// Withholds reports whether a confined process does not inherit a variable.
func Withholds(variable string) bool {
	return slices.Contains(withheld, variable) || strings.HasPrefix(variable, "RALPH_NATS_")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
