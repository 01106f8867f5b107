description: From an idea to a tested web application, and with your approval to its deployment.

inputs:
  goal: {required: true, description: What the product is for.}
  research: {default: "true", description: Set it to false to skip the research.}
  deploy: {default: "", description: The shell command that deploys. Without one that step is skipped.}

defaults: {proof: enforce}

workspace: worktree
setup: test ! -f scripts/setup.sh || sh -e scripts/setup.sh

x-tests: &tests sh -e scripts/test.sh

steps:
  - id: research
    when: case "$RALPH_INPUT_RESEARCH" in [Ff]alse | [Nn]o | off | 0) exit 1 ;; esac
    agent: planner
    phase: research
    prompt: |
      Research this product before anyone plans it:

      {{inputs.goal}}

      Write docs/product/research.md: who will use it and for what, what they use today, what it must do to be
      worth switching to, and which technology suits it and this repository. Keep what you know apart from what
      you guess, and cite only sources that you have opened.
    produces: docs/product/research.md

  - id: plan
    agent: planner
    phase: plan
    prompt: |
      Plan this product. Use docs/product/research.md if it exists.

      {{inputs.goal}}

      Write docs/product/plan.md: numbered requirements that can each be tested, the qualities that matter
      (security, speed, accessibility, reliability) with a measure for each, the data model, and the interfaces
      between the parts.

      Write docs/product/units.json: 2 to 6 units that separate agents can build at the same time without
      seeing each other's work. Each gets directories that no other unit's lie in or around, and a description
      that names its requirements. What they share is built before them, as the scaffold.
    produces:
      - docs/product/plan.md
      - path: docs/product/units.json
        schema:
          type: array
          minItems: 1
          items:
            type: object
            required: [id, description, allowed_directories]
            properties:
              id: {type: string, pattern: "^[a-z][a-z0-9-]*$"}
              description: {type: string}
              allowed_directories: {type: array, minItems: 1, items: {type: string}}

  - id: scaffold
    agent: builder
    phase: build
    prompt: |
      Build the scaffold for docs/product/plan.md: the layout, all dependencies, the shared types, and an
      application that starts and that already loads each unit of docs/product/units.json from its directories.
      The units' builders can change nothing outside those. Write three scripts, each to be run from the root:

      - scripts/setup.sh installs the dependencies in a fresh checkout.
      - scripts/test.sh runs all tests, the units' future ones too.
      - scripts/start.sh serves the application in the foreground, on 127.0.0.1 and the port in $PORT.

      Have git ignore what is installed or built, and the data that the application stores.
    produces: [scripts/setup.sh, scripts/test.sh, scripts/start.sh]
    verify: *tests

  - id: build
    agent: builder
    phase: build
    prompt: Build to docs/product/plan.md, test first, and keep to the interfaces that it gives.
    units: {from: docs/product/units.json}
    verify: *tests

  - id: qa
    agent: test-lead
    phase: test
    prompt: Test the running application against the requirements in docs/product/plan.md.
    qa: {start: sh -e scripts/start.sh}
    gate: docs/product/qa.md
    on_reject: {goto: build, max: 3}

  - id: audit
    agent: test-lead
    phase: test
    prompt: |
      Audit the tests, in a report of three sections.

      Requirements: for each one in docs/product/plan.md, the test that would fail if it were broken, or "none".
      Non-functional qualities: for each one in the plan, the evidence that it holds, or "none".
      Verdict: READY, or REMEDIATE if a requirement has no test or the evidence shows that a quality is missed.
    gate: docs/product/audit.md
    on_reject: {goto: build, max: 2}

  - id: review
    agent: reviewer
    phase: release
    advisory: true
    prompt: |
      Review the whole product for the operator, who will decide on its release. Your verdict advises, and stops
      nothing. Say what you would want to know in their place: the gravest risks first, and what to do about each.
    gate: docs/product/review.md

  - id: approve
    approve: |
      Release it? The reports are in docs/product; see them with: factory diff {{pipeline.id}}
      To send it back to the builders, reject it with a note.
    on_reject: {goto: build, max: 3}

  - id: deploy
    when: test -n "$RALPH_INPUT_DEPLOY"
    run: sh -ec "$RALPH_INPUT_DEPLOY"
    attempts: 1
    on_failure: {interrupted: escalate, rate_limit: escalate, unavailable: escalate}
