description: Plan a change, build it, and review it until it is right.

inputs:
  goal: {required: true, description: What should be true afterwards.}

defaults: {proof: enforce}

setup: sh -ec "${RALPH_CONFIG_INSTALL_COMMAND:-true}"

x-checks: &checks
  - sh -ec "${RALPH_CONFIG_TEST_COMMAND:-true}"
  - sh -ec "${RALPH_CONFIG_QUALITY_CHECK:-true}"

steps:
  - id: plan
    agent: planner
    phase: plan
    prompt: |
      Plan the work towards this goal:

      {{inputs.goal}}

      Write the plan to docs/plans/{{pipeline.slug}}.md: the goal in your own words, the criteria that show it is
      met, the steps with the files that each touches, and the risks. If that file exists, the work has been
      round once: revise it so that it closes the gaps in the findings, and keep what is already done.
    produces: "docs/plans/{{{pipeline.slug}},{{pipeline.id}}}.md" # A script may name it by $RALPH_PIPELINE.

  - id: plan-review
    agent: reviewer
    phase: plan
    permissions: read-only
    prompt: |
      Review the plan in docs/plans/{{pipeline.slug}}.md against the code as it is, and against this goal:

      {{inputs.goal}}

      It is READY if someone who follows it will meet the whole goal and be able to show that. It is NOT-READY
      if it misses part of the goal, rests on something that is not so, or has criteria that cannot be checked.
    gate: .agent/reports/plan-review.md
    on_reject: {goto: plan, max: 3}

  - id: develop
    agent: builder
    phase: build
    prompt: |
      Carry out the plan in docs/plans/{{pipeline.slug}}.md, test first. Its goal is:

      {{inputs.goal}}

      The planner says:

      {{steps.plan.output}}

      The plan has passed its review. Take up the follow-ups in that review which concern this work:

      {{steps.plan-review.report}}
    verify: *checks

  - id: review
    agent: reviewer
    phase: review
    permissions: read-only
    prompt: |
      Review the code that was written for the plan in docs/plans/{{pipeline.slug}}.md. Its goal is:

      {{inputs.goal}}

      The builder says:

      {{steps.develop.output}}

      These files have changed:

      {{pipeline.changes}}

      Look for faults, missing cases, weak tests and needless complexity. Give FAIL if any must be mended.
    gate: .agent/reports/review.md
    on_reject: {goto: develop, max: 3}

  - id: accept
    agent: reviewer
    phase: review
    permissions: read-only
    prompt: |
      The code has passed its review. Now leave the plan aside, and judge the result as the person who asked for:

      {{inputs.goal}}

      These files have changed:

      {{pipeline.changes}}

      Give SHIP if they have all that they asked for. Give NO-SHIP, and list what is missing, only if part of
      the goal is not met: that sends the work back to be planned again.
    gate: .agent/reports/accept.md
    on_reject: {goto: plan, max: 2}
