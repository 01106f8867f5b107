#!/bin/sh
# Recorded the files beside it, with the release that introduced format 1. They are never
# recorded again: a new format, or a new type of event, gets a folder of its own.
#
# Usage, in an empty folder and with factory on PATH: record.sh OUTPUT_FOLDER
set -eu
out=$1
run() { factory "$@" > /dev/null || [ $? = 3 ]; }

mkdir .ralph
cat > .ralph/config.yaml <<'END'
defaults: {backoff: 1ms}
agents:
  scripted: {use: command, command: sh agent.sh}
END
cat > agent.sh <<'END'
say() { echo "$1" > "$RALPH_RESULT_FILE"; }
once() { mkdir "$MARKS/$RALPH_STEP" 2> /dev/null; }
case $RALPH_STEP/$RALPH_MODE in
limited/*) once && say '{"failure_type": "rate_limit", "retry_after_seconds": 0.5}' && exit ;;
large/split) say '{"chunks": ["one half", "the other"]}' && exit ;;
large/work) say '{"failure_type": "context_overflow"}' && exit ;;
looping/*) once && echo 1 > count && exit ;;
esac
say '{"status": "complete", "summary": "did it", "usage": {"input_tokens": 1200, "output_tokens": 34, "cost_usd": 0.25}}'
END
cat > agents.yaml <<'END'
workspace: shared
steps:
  - {id: limited, agent: scripted}
  - {id: pause, needs: [], run: sleep 0.2}
  - {id: held, agent: scripted}
  - {id: large, needs: [limited, held], agent: scripted, verify: "true"}
  - {id: looping, agent: scripted, loop: {iterations: 3, until: complete}}
END
cat > spender.yaml <<'END'
workspace: shared
budget: {usd: 0.1}
steps: [{id: a, agent: scripted}, {id: b, agent: scripted}]
END
cat > ladder.yaml <<'END'
steps:
  - {id: never, when: "false", run: "true"}
  - {id: advisory, when: "true", advisory: true, attempts: 1, run: echo x > partial; exit 1}
  - {id: fetch, run: 'grep -qs mirror "${RALPH_DIAGNOSTICS_FILE:-none}" || { echo cannot fetch; exit 1; }; echo $$ > fetched'}
  - {id: ship, approve: "Ship it?", on_reject: {goto: fetch}}
workspace: worktree
END
echo 'steps: {id: a, run: "echo $RALPH_TASK > $RALPH_TASK.txt"}' > task.yaml
echo '{"userStories": [{"id": "A", "title": "a", "passes": false}, {"id": "B", "title": "b", "dependsOn": ["A"], "passes": false}]}' > stories.json
printf 'workspace: shared\nsteps: {id: a, run: "echo > $MARKS/slow; sleep 60"}\n' > slow.yaml
printf 'workspace: shared\nsteps: [{id: a, approve: "Go on?"}, {id: b, run: touch went-on}]\n' > waiting.yaml
git init -qb main
git add -A
git -c user.name=test -c user.email=test@localhost commit -qm start
MARKS=$(mktemp -d)
export MARKS

run run agents.yaml
run run spender.yaml
run answer spender retry
run resume
run run ladder.yaml
run answer ladder retry --note 'use the mirror' --reload
run resume
run answer ladder reject --note 'once more'
run resume
run pause ladder
run resume ladder
run answer ladder approve
run resume
run run ladder.yaml
run cancel ladder
run run task.yaml --tasks stories.json
factory run slow.yaml > /dev/null &
until [ -e "$MARKS/slow" ]; do sleep 0.1; done
run cancel slow
wait
run run waiting.yaml

factory export > "$out/export.jsonl"
for view in status asks failures; do factory $view --json > "$out/$view.json"; done
mkdir "$out/state"
cp -R .git/ralph/format .git/ralph/journal.mark .git/ralph/nats "$out/state"
