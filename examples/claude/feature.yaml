# Real work for Claude Code, which must be installed and logged in. It works on a
# branch of the git project that you run it in.
#
#   factory run feature.yaml --set goal='Add a --json flag' --set test='go test ./...'
inputs:
  goal: {required: true, description: What to build}
  test: {required: true, description: The command that runs the tests}

steps:
  - id: build
    agent: claude
    prompt: |
      {{inputs.goal}}

      Write a failing test first, then make it pass.
    verify: sh -c "$RALPH_INPUT_TEST"

  - id: review
    agent: claude
    prompt: |
      Review these changes against this goal: {{inputs.goal}}

      {{pipeline.changes}}

      Their author says: {{steps.build.output}}

      Change no code. Write your findings to review.md, the gravest first.
    produces: review.md

  - id: accept
    approve: The tests pass, and review.md has the findings. Accept the change?
