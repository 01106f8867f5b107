// The form that starts a named workflow.

import { getJSON, post } from '../api.js';
import { h } from '../dom.js';
import { attempt, trouble, update } from '../form.js';
import { count } from '../format.js';
import { heading } from '../parts.js';
import { pipelineLink } from '../route.js';
import { toast } from '../signals.js';

export const pace = 5000;

export const title = () => 'Start a workflow';

export const load = () => getJSON('workflows');

// forms holds what has been typed for each workflow.
const forms = new Map();

export function view({ workflows, task_lists: lists }, { params }) {
  const chosen = workflows.find((w) => w.name === params.workflow) ?? workflows[0];
  return [
    heading('Start a workflow', 'The project’s own, from .ralph/workflows, and the built-in ones.'),
    h('div.start', {},
      h('div.card.list', { role: 'group', 'aria-label': 'Workflows' }, workflows.map((w) => option(w, w === chosen))),
      formFor(chosen, lists)),
  ];
}

function option(workflow, chosen) {
  return h('a.option', { key: workflow.name, href: `#/start?workflow=${encodeURIComponent(workflow.name)}`, 'data-item': true, 'aria-current': chosen && 'true' },
    h('span.titled', {}, h('strong', {}, workflow.name), workflow.built_in && h('span.tag.wide-only', {}, 'built in'), workflow.error && h('span.flag.paused.wide-only', {}, 'not ready')),
    h('span.muted.wide-only', {}, workflow.description));
}

function formFor(workflow, lists) {
  const { name, description, inputs, needs_tasks: needsTasks, error } = workflow;
  if (!forms.has(name)) forms.set(name, { inputs: {}, tasks: needsTasks ? lists[0] ?? '' : '' });
  const form = forms.get(name);
  return h('form.card.form', { key: name, 'aria-busy': form.busy && 'true', onsubmit: (event) => start(event, workflow, form) },
    h('div', {}, h('h2', {}, name), h('p.muted', {}, description)),
    error && h('p.caution', {}, error),
    (!error || inputs.length > 0) && [ // Another value of an input may mend the error.
      inputs.toSorted((a, b) => b.required - a.required).map((input) => field(input.name, input.required, input.description, h('textarea', {
        name: `input-${input.name}`, rows: input.required ? 3 : 1, required: input.required, placeholder: input.default, value: form.inputs[input.name] ?? '',
        oninput: (event) => update(form.inputs, { [input.name]: event.target.value }),
      }))),
      field('List of tasks', needsTasks, 'A file or folder of the project. Each open task gets a pipeline.', h('input', {
        name: 'tasks', list: 'task-lists', required: needsTasks, autocomplete: 'off', autocapitalize: 'off', value: form.tasks,
        oninput: (event) => update(form, { tasks: event.target.value }),
      })),
      h('datalist', { id: 'task-lists' }, lists.map((list) => h('option', { value: list }))),
      trouble(form),
      form.warnings && [form.warnings.map((warning) => h('p.precedent', {}, warning)), h('p', { role: 'status' }, form.result)],
      h('div.actions', {}, h('button.primary', { 'data-action': 'start' }, `Start ${name}`)),
    ]);
}

function field(label, required, hint, control) {
  return h('label.field', { key: label }, h('span', {}, h('strong', {}, label), !required && h('span.muted', {}, ' optional')), control, hint && h('small.muted', {}, hint));
}

// start stays on the form if there are warnings to read.
function start(event, workflow, form) {
  event.preventDefault();
  attempt(form, async () => {
    form.warnings = null;
    const inputs = Object.fromEntries(Object.entries(form.inputs).filter(([, value]) => value));
    const { pipelines, warnings } = await post(`workflows/${encodeURIComponent(workflow.name)}/run`, { inputs, tasks: form.tasks.trim() });
    const link = pipelines.length === 1 ? pipelineLink(pipelines[0].id) : '#/pipelines';
    const started = `Started ${count(pipelines.length, 'pipeline')}.`;
    if (pipelines.length && !warnings.length) {
      forms.delete(workflow.name);
      toast(started);
      location.assign(link);
    } else {
      Object.assign(form, { inputs: {}, warnings, result: pipelines.length ? [started, ' ', h('a', { href: link }, 'Follow the work')] : 'There was nothing to start.' });
    }
  });
}
