package main

import "testing"

func TestSandboxedSetupChangesOnlyAPrivateRepository(t *testing.T) {
	p := newSandboxed(t, map[string]string{"w.yaml": `
agents: {a: {use: command, command: git -C sub log --format=%s > seen; git config tool.installed >> seen || true}}
setup: [git config tool.installed yes, git submodule update --init --recursive, test -f sub/file]
land: merge
steps: {id: a, agent: a, produces: seen}
`})
	p.shell(`mkdir ~/sub; (cd ~/sub; echo x > file; ` + commitAll + `)
		git -c protocol.file.allow=always submodule add -q ~/sub sub; git -c user.name=a -c user.email=a@localhost commit -qm Sub`)
	p.run(0, "run", "w.yaml")
	p.expect("what the agent and the user see", p.shell("cat seen; git config tool.installed || true"), "start\n")
}
