# An agent writes a function and its tests fail. The next attempt is shown the
# failure, and mends it. The agent is scripted, so this needs no key and no network.
workspace: shared
inputs:
  dir: {default: ralph-examples/fix-a-bug}

agents:
  scripted:
    use: command
    command: |
      cd "$RALPH_INPUT_DIR"
      # The prompt comes on stdin. On a retry it holds the earlier failure.
      if grep -q 'FAIL 1900'; then
        echo 'is_leap() { [ $(($1 % 4)) -eq 0 ] && { [ $(($1 % 100)) -ne 0 ] || [ $(($1 % 400)) -eq 0 ]; }; }' > leap.sh
        echo 'Added the rule for centuries.'
      else
        echo 'is_leap() { [ $(($1 % 4)) -eq 0 ]; }' > leap.sh
        echo 'Every fourth year is a leap year.'
      fi

steps:
  - id: write-tests
    run: |
      mkdir -p "$RALPH_INPUT_DIR" && cd "$RALPH_INPUT_DIR"
      echo '*' > .gitignore
      cat > leap_test.sh <<'END'
      . ./leap.sh
      status=0
      for case in 2023:no 2024:yes 1900:no 2000:yes; do
        if is_leap "${case%:*}"; then got=yes; else got=no; fi
        [ "$got" = "${case#*:}" ] || { echo "FAIL ${case%:*}: got $got, want ${case#*:}"; status=1; }
      done
      exit $status
      END
    produces: "{{inputs.dir}}/leap_test.sh"

  - id: implement
    agent: scripted
    prompt: Write the shell function is_leap YEAR in {{inputs.dir}}/leap.sh.
    produces: "{{inputs.dir}}/leap.sh"
    verify: cd "$RALPH_INPUT_DIR" && sh leap_test.sh

  - id: use-it
    run: |
      cd "$RALPH_INPUT_DIR" && . ./leap.sh
      count=0 year=1801
      while [ $year -le 2000 ]; do
        if is_leap $year; then count=$((count + 1)); fi
        year=$((year + 1))
      done
      echo "$count leap years from 1801 to 2000"
