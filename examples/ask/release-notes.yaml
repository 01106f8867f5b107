# This one ends in an Ask, and exits 3. Its agent is scripted: it fails the same
# way twice, until a note tells it the version.
#
#   factory run examples/ask
#   factory asks
#   factory answer release-notes retry --note 'Call it v1.4.0'
#   factory resume
workspace: shared
inputs:
  dir: {default: ralph-examples/release-notes}

agents:
  scripted:
    use: command
    command: |
      version=$(grep -o 'v[0-9]*\.[0-9]*\.[0-9]*' | tail -n 1)
      if [ -z "$version" ]; then
        echo 'error: nothing says which version this release is' >&2
        exit 1
      fi
      cd "$RALPH_INPUT_DIR"
      { echo "# $version"; sed 's/^/- /' changes.txt; } > NOTES.md
      echo "Wrote the notes for $version."

steps:
  - id: collect
    run: |
      mkdir -p "$RALPH_INPUT_DIR" && cd "$RALPH_INPUT_DIR"
      echo '*' > .gitignore
      printf '%s\n' 'Start twice as fast' 'Keep the window size' > changes.txt

  - id: write
    agent: scripted
    prompt: Turn {{inputs.dir}}/changes.txt into release notes.
    produces: "{{inputs.dir}}/NOTES.md"
