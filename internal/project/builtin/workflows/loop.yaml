description: The plain Ralph loop. One prompt, a fresh context each time, until the work is done.

inputs:
  prompt: {default: PROMPT.md, description: The file that says what to do.}

setup: sh -ec "${RALPH_CONFIG_INSTALL_COMMAND:-true}"

steps:
  - id: loop
    agent: builder
    phase: build
    without: roles
    prompt: |
      {{inputs.prompt}} says what to do. You are one iteration of a loop that works at it: find out from the
      workspace what is done, pick the most useful piece of what is not, and do that piece well.

      This changes how you signal. Signal completion only when all that the file asks for is done. While work
      remains, stop without any signal, and the next iteration will go on from your files.
    attachments: "{{inputs.prompt}}"
    loop: {iterations: 25, until: complete}
    attempts: 1
    verify:
      - sh -ec "${RALPH_CONFIG_TEST_COMMAND:-true}"
      - sh -ec "${RALPH_CONFIG_QUALITY_CHECK:-true}"
