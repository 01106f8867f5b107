package main

import "testing"

func TestWatchPausesAndCancels(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.yaml": needsApproval})
	p.run(3, "run", "a.yaml")
	s := p.onTerminal(120, 30, "watch").shows(`1 paused`, `p pause · c cancel`)
	s.press("p").shows(`Paused a \(\w+\); steps that have started run on`)
	s.press("c").shows(`│ \? cancel a `, `y cancel it`).press("n").shows(`!cancel it`, `1 paused`)
	s.press("c").shows(`y cancel it`).press("y").shows(`Cancelled a \(\w+\); its work is kept`, `1 aborted`, `!c cancel`)
	s.press("q").exits(0)
}

func TestWatchShowsTheChangeThatWaitsForApproval(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": "workspace: worktree\nsteps: [{id: a, run: 'echo shipped > notes'}, {id: ok, approve: Ship}]"})
	p.shell(commitAll)
	p.run(3, "run", "w.yaml")
	s := p.onTerminal(120, 30, "watch").shows(`a answer`, `v review`)
	s.press("v").shows(`notes +\+1 -0`).press("d").shows(`\+shipped`).press(ctrlC).exits(0)
}

func TestWatchReadsAnAgentsStreamBackFromTheLog(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"w.yaml": "agents: {a: {use: claude, bin: ./fake}}\nsteps: {id: a, agent: a, prompt: Go, produces: out.txt}",
		"fake": `#!/bin/sh
cat > /dev/null; echo hello > out.txt
echo '{"type": "assistant", "message": {"content": [{"type": "text", "text": "A file first."}, {"type": "tool_use", "name": "Bash", "input": {"command": "ls"}}]}}'
echo '{"type": "result", "subtype": "success", "result": "Done."}'`,
	})
	p.shell("chmod +x fake")
	p.run(0, "run", "w.yaml")
	p.onTerminal(120, 30, "watch").shows(`A file first\. *$`, `Bash \{"command"`, `!assistant`).press("q").exits(0)
}
