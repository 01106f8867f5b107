#!/bin/sh
# Records worktrees.tar.gz with the first release, whose path is the argument: a project with its store
# and two worktrees. One pipeline waits for an approval, and the other was killed while its agent worked.
set -eu
factory=$1 archive=$(cd "$(dirname "$0")" && pwd)/worktrees.tar.gz
export HOME=/tmp/format1 USER=test GIT_CONFIG_NOSYSTEM=1
mkdir "$HOME" "$HOME/project"
trap 'rm -rf /tmp/format1' EXIT
cd "$HOME/project"

cat > paused.yaml <<'END'
land: merge
steps:
  - {id: one, run: echo 1 > paused-1}
  - {id: ok, approve: Go on}
  - {id: two, run: echo 2 > paused-2}
END
cat > killed.yaml <<'END'
land: merge
copy: .env
agents:
  a:
    use: command
    command: |
      if [ -z "${GO_ON:-}" ]; then
        echo committed > committed; git add committed; git commit -qm own
        git update-index --assume-unchanged hidden; echo edited > hidden
        echo loose > loose
        kill -9 $PPID
        exit
      fi
      echo '{"status": "complete"}' > "$RALPH_RESULT_FILE"
steps:
  - {id: one, run: echo 1 > killed-1}
  - {id: two, agent: a}
END
echo original > hidden
echo .env > .gitignore
echo private > .env
git init -qb main --template=
git config user.name test
git config user.email test@localhost
git add -A
git commit -qm start

"$factory" run paused.yaml || true
"$factory" run killed.yaml || true
rm -f .git/ralph/server.json
tar --owner=0 --group=0 --numeric-owner -czf "$archive" .
