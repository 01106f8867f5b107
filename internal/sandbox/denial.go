package sandbox

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// The system tells no one else of a denial, so it is known only by what the process has printed.
var (
	refusedWrite = regexp.MustCompile(`(?i)read-only file system|EROFS|device or resource busy|EBUSY|the sandbox forbids`)
	// refusedOnMac is how Seatbelt refuses anything.
	refusedOnMac = regexp.MustCompile(`(?i)operation not permitted|EPERM`)
	refusedRead  = regexp.MustCompile(`(?i)no such file|ENOENT|permission denied|EACCES|not found|cannot open|directory nonexistent|cannot connect`)
	noNetwork    = regexp.MustCompile(`(?i)network is unreachable|ENETUNREACH|could not resolve host|name resolution|EAI_AGAIN|ENOTFOUND|connection refused|ECONNREFUSED|couldn.t connect`)
	noLogin      = regexp.MustCompile(`(?i)gh auth login|GH_TOKEN|GITHUB_TOKEN|permission denied \(publickey|could not read username|host key verification failed|authentication agent`)
	noCloud      = regexp.MustCompile(`(?i)could not load (the default )?credentials|unable to locate credentials|default credentials (were not found|could not be)`)
	word         = regexp.MustCompile("[^\\s'\"`‘’“”:;,()<>=\\\\]+")
	// lineBreak also ends a line that an agent's JSON quotes.
	lineBreak = regexp.MustCompile(`\n|\\n`)
)

// Explain looks for a denial in the words of a failure, and else in the log that led to it, and says which key would allow
// it. It returns "" if there is no sign of one. Dir is where the process started, and env is its environment.
func (p *Policy) Explain(failure, log, dir string, env Env) string {
	if denial := p.explainFiles(failure, dir, env); denial != "" {
		return denial
	}
	// A log may have these words for any reason, as when an agent reads source code.
	switch {
	case strings.Contains(strings.ToLower(failure), "read-only file system"):
		return "The sandbox refused a write. To allow it, add the folder to sandbox.write."
	case p.Offline && noNetwork.MatchString(failure):
		return "The sandbox has no network. To allow it, set sandbox.network to true."
	case noCloud.MatchString(failure):
		return `The sandbox hides the logins of clouds. To allow one, add "!~/.aws" or "!~/.config/gcloud" to sandbox.hide.`
	case noLogin.MatchString(failure):
		return "The sandbox withholds forge tokens and ssh keys. To give one, name it under env, as in GH_TOKEN: ${GH_TOKEN}."
	}
	return p.explainFiles(log, dir, env)
}

// explainFiles explains the last line that complains of a path which is denied.
func (p *Policy) explainFiles(printed, dir string, env Env) string {
	v := p.view()
	for _, own := range p.admitted { // A CLI complains of its settings, and carries on.
		v = append(slices.DeleteFunc(v, func(r rule) bool { return within(r.path, realPath(own)) }), rule{realPath(own), writable})
	}
	for _, line := range slices.Backward(lineBreak.Split(printed, -1)) {
		wrote := refusedWrite.MatchString(line) || runtime.GOOS == "darwin" && refusedOnMac.MatchString(line)
		if !wrote && !refusedRead.MatchString(line) || len(line) > maxLine {
			continue
		}
		if path := v.denied(line, dir, wrote); path != "" {
			return p.advise(path, realPath(dir), realPath(env("HOME")), wrote)
		}
	}
	return ""
}

// maxLine is longer than any line that reports an error.
const maxLine = 4 << 10

// denied returns the last path in a line that may not be written, or that is hidden, or "".
func (v view) denied(line, dir string, wrote bool) string {
	for _, path := range slices.Backward(word.FindAllString(refusedWrite.ReplaceAllString(line, ""), -1)) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		path = realPath(strings.TrimRight(path, "."))
		switch a := v.accessOf(path); {
		case path == "/" || path == realPath(systemTemp) || within(path, "/dev") || isProgram(path): // A line may begin with the program that prints it.
		case wrote && a != writable, a == hidden && exists(path):
			return path
		}
	}
	return ""
}

// advise says that a path was denied, and which key would allow it.
func (p *Policy) advise(path, dir, home string, wrote bool) string {
	short := func(path string) string {
		if home != "/" && within(path, home) && path != home {
			return "~" + path[len(home):]
		}
		return path
	}
	switch {
	case slices.ContainsFunc(p.reserved, func(dir string) bool { return within(path, realPath(dir)) }):
		return fmt.Sprintf("The sandbox denies %s, which is the factory's own. Only sandbox: off allows that.", short(path))
	case !wrote:
		return fmt.Sprintf("The sandbox hides %s. To allow reading it, add \"!%[1]s\" to sandbox.hide.", short(strings.TrimPrefix(path, dir+"/")))
	}
	refusal := fmt.Sprintf("The sandbox refused a write to %s. ", short(path))
	if p.view().accessOf(path) == hidden {
		return refusal + "That place is hidden, and sandbox.write would let it be read too. Have the program write elsewhere if you can."
	}
	// A new file needs its folder, unless that holds much else.
	target, note := path, ""
	switch parent := filepath.Dir(path); {
	case exists(path):
	case within(home, parent) || sharedFolder.MatchString(parent):
		note = " If it is a file, create it first."
	default:
		target = parent
	}
	if runsLater.MatchString(target) {
		note += " Beware that what is written there can run outside the sandbox."
	}
	return refusal + fmt.Sprintf("To allow it, add %s to sandbox.write.", short(target)) + note
}

var (
	// sharedFolder holds the files of many programs.
	sharedFolder = regexp.MustCompile(`(?:/\.config|/\.local(?:/share|/state)?|/Library(?:/Application Support)?|^/(?:etc|opt|usr|usr/local|var|var/lib))$`)
	// runsLater is a path from which the user's shell, git or system takes commands.
	runsLater = regexp.MustCompile(`/(?:\.git|s?bin|\.(?:\w*sh(?:rc|env)|\w*profile|gitconfig)|\.config/(?:git|fish|systemd|autostart)|LaunchAgents)(?:/|$)|^/etc/`)
)
