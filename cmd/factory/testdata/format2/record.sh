#!/bin/sh
# Recorded the files beside it, with the release that introduced format 2. They are never
# recorded again: a new format, or a new type of event, gets a folder of its own.
#
# Usage, in an empty folder and with factory on PATH: record.sh OUTPUT_FOLDER
set -eu
out=$1
run() { factory "$@" > /dev/null || [ $? = 3 ]; }

mkdir .ralph
cat > .ralph/config.yaml <<'END'
defaults: {backoff: 1ms}
git: {max_file_mb: 10}
project: {testCommand: sh check.sh}
agents:
  builder: {use: command, command: sh agent.sh, stronger: senior}
  senior: {use: command, command: sh agent.sh senior}
  reviewer: {use: command, command: sh agent.sh}
END
echo true > check.sh
cat > agent.sh <<'END'
say() { echo "$1" > "$RALPH_RESULT_FILE"; exit; }
case $RALPH_STEP/${RALPH_TASK:-}/${1:-} in
review/*) say '{"status": "complete", "verdict": "PASS", "findings": "Follow-up: tidy it"}' ;;
implement/B/) say '{"status": "failed", "error": "too hard"}' ;;
implement/E/*) say '{"status": "blocked", "error": "How?"}' ;;
slow/*) mkdir "$MARKS/slow" 2> /dev/null && sleep 60 ;;
esac
echo more >> "${RALPH_TASK:-goal}.txt"
say '{"status": "complete", "summary": "did it", "usage": {"input_tokens": 1200, "output_tokens": 34, "cost_usd": 0.25}}'
END
cat > stories.json <<'END'
{"userStories": [
  {"id": "A", "title": "a", "passes": false}, {"id": "B", "title": "b", "dependsOn": ["A"], "passes": false},
  {"id": "C", "title": "c", "passes": false}, {"id": "D", "title": "d", "passes": false}, {"id": "E", "title": "e", "passes": false}
]}
END
printf 'inputs: {goal: }\nsteps: {id: slow, agent: builder, verify: sh check.sh}\n' > slow.yaml
printf 'workspace: shared\nsteps: [{id: a, approve: "Go on?"}, {id: b, run: touch went-on}]\n' > waiting.yaml
git init -qb main
git add -A
git -c user.name=test -c user.email=test@localhost commit -qm start
MARKS=$(mktemp -d)
export MARKS

run run task --tasks stories.json
run answer E skip
run resume
run revise B --note 'once more'
run discard C
git -c user.name=test -c user.email=test@localhost cherry-pick --no-commit "main..$(factory status D --json | sed -n 's/.*"branch": "\(.*\)".*/\1/p')"
git -c user.name=test -c user.email=test@localhost commit -qm 'by hand'
run merge B --squash
factory run slow.yaml --name named --land merge --set goal='a goal' > /dev/null &
until [ -e "$MARKS/slow" ]; do sleep 0.1; done
run interrupt named --note 'be quick'
wait
run run waiting.yaml

factory export > "$out/export.jsonl"
for view in status asks failures; do factory $view --json > "$out/$view.json"; done
mkdir "$out/state"
cp -R .git/ralph/format .git/ralph/journal.mark .git/ralph/nats "$out/state"
