description: The plain Ralph loop. One prompt, a fresh context each time, until the work is done.

inputs:
  prompt: {default: PROMPT.md, description: The file that says what to do.}

defaults: {proof: enforce}

setup: sh -ec "${RALPH_CONFIG_INSTALL_COMMAND:-true}"

steps:
  - id: loop
    agent: builder
    phase: build
    without: roles
    prompt: |
      {{inputs.prompt}} says what to do. Find out from the workspace what is done, pick the most useful piece of
      what is not, and do that piece well. If that file, or a plan that it names, has a box for the piece, tick it:
      those files are yours to keep up, and the work is not done while they have an open box.
    attachments: "{{inputs.prompt}}"
    loop: {iterations: 25, until: complete, plan: "{{inputs.prompt}}"}
    attempts: 1
    verify:
      - sh -ec "${RALPH_CONFIG_TEST_COMMAND:-true}"
      - sh -ec "${RALPH_CONFIG_QUALITY_CHECK:-true}"
