description: Turn a goal or a PRD into a reviewed list of tasks, for the task workflow.
inputs:
  goal: {description: What should be true afterwards.}
  prd: {description: "A file of requirements, in place of the goal or beside it."}
  list: {default: prd.json, description: The JSON file to write. It must not exist.}
# The list is for the next run to read, so it is written in the project's own folder.
workspace: shared
steps:
  - id: inputs
    attempts: 1
    run: |
      refuse() { echo "$1" >&2; exit 1; }
      [ -n "$RALPH_INPUT_GOAL$RALPH_INPUT_PRD" ] || refuse "there is nothing to plan; start again with --set goal=TEXT or --set prd=FILE"
      [ -z "$RALPH_INPUT_PRD" ] || [ -f "$RALPH_INPUT_PRD" ] || refuse "the PRD $RALPH_INPUT_PRD does not exist"
      [ ! -e "$RALPH_INPUT_LIST" ] || refuse "$RALPH_INPUT_LIST exists; move it away and retry, or start again with --set list=FILE"

  - id: plan
    agent: planner
    phase: plan
    prompt: |
      Break the work below into tasks. Either of these two may be blank.

      The goal: {{inputs.goal}}

      The file of requirements, which you must read whole: {{inputs.prd}}

      Write the tasks to {{inputs.list}}, and change no other file. If it exists, it is yours from an earlier
      round: revise it to meet the findings.

      Each task goes to a fresh agent that sees that task and the code, and neither the goal nor the other tasks.
      - Make a task small enough for one sitting, and whole enough that the project's tests pass after it.
        It includes its own tests, so no task is only for testing, reviewing or checking.
      - In its description say what to build, where, and why, with every name and format that it shares with another task.
      - Give it criteria that a test can show, edge cases included.
      - Under dependsOn name each task whose code it needs. It will have no other task's work. Tasks that do not
        depend on each other run at the same time, so two that change the same lines must not be such a pair.
      - Leave out what the code does already.
    produces:
      - path: "{{inputs.list}}"
        schema:
          type: object
          required: [userStories]
          properties:
            userStories:
              type: array
              minItems: 1
              items:
                type: object
                required: [id, title, description, acceptanceCriteria, dependsOn, passes]
                properties:
                  id: {type: string, description: "Such as US-001."}
                  title: {type: string, minLength: 1}
                  description: {type: string, minLength: 1}
                  acceptanceCriteria: {type: array, minItems: 1, items: {type: string}}
                  dependsOn: {type: array, items: {type: string}}
                  touches: {type: array, items: {type: string}, description: The files that it is expected to change.}
                  priority: {type: integer, description: Lower comes first.}
                  passes: {const: false}
    task_list: "{{inputs.list}}"

  - id: review
    agent: reviewer
    phase: plan
    permissions: read-only
    prompt: |
      Review the tasks in {{inputs.list}} against the code as it is, and against what was asked. Either of these
      two may be blank.

      The goal: {{inputs.goal}}

      The file of requirements: {{inputs.prd}}

      Each task will go to a fresh agent that sees only that task, and the work of those under its dependsOn.
      The list is READY if doing every task meets all that was asked. It is NOT-READY if a requirement has no
      task, a task does what nobody asked for, is too large for one sitting or cannot be understood alone, a
      criterion cannot be checked, or a task needs the work of one that it does not depend on.
    gate: .agent/reports/task-list.md
    on_reject: {goto: plan, max: 3}
