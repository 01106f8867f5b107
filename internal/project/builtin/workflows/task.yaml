description: Do one task of a list, test first, and review it. Run it with --tasks.

defaults: {proof: enforce}

setup: sh -ec "${RALPH_CONFIG_INSTALL_COMMAND:-true}"

steps:
  - id: implement
    agent: builder
    phase: build
    prompt: |
      Do the task {{task.id}}, and no other. Begin with a test for each of its criteria, and see it fail.
      It comes from the list {{task.source}}, and documents beside that list may say more about it.
      The tasks that it depends on are done, and their work is in the workspace.
    verify:
      - sh -ec "${RALPH_CONFIG_TEST_COMMAND:-true}"
      - sh -ec "${RALPH_CONFIG_QUALITY_CHECK:-true}"

  - id: review
    agent: reviewer
    phase: review
    permissions: read-only
    prompt: |
      Another agent has done the task {{task.id}}. Review its work. It says:

      {{steps.implement.output}}

      These files have changed:

      {{pipeline.changes}}

      Give PASS if each of the task's criteria is met and has a test, and FAIL if something must be mended.
    gate: .agent/reports/review.md
    on_reject: {goto: implement, max: 3}
