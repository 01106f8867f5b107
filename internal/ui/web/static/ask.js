// The card on which an Ask, or several with one cause, is answered.

import { getJSON, post } from './api.js';
import { h } from './dom.js';
import { capital, count, plain } from './format.js';
import { badge, precedent, when } from './parts.js';
import { logLink, pipelineLink } from './route.js';
import { redraw, reload, toast } from './signals.js';

const ACTIONS = {
  retry: { class: 'primary', hint: 'Start a new round with fresh attempts' },
  approve: { class: 'primary', hint: 'Let the pipeline go on' },
  reassign: { hint: 'Retry with another agent' },
  done: { hint: 'You did the work by hand; the evidence is checked' },
  skip: { hint: 'Go on without the step', warning: 'The pipeline goes on without this step.' },
  reject: { hint: 'Send the work back, or else abort', warning: 'Unless the step sends work back, this aborts the pipeline.' },
  abort: { class: 'danger', hint: 'End the pipeline, keeping its work', warning: 'The pipeline ends for good. Its work is kept.' },
};

const NOTES = { failure: 'A note for the next attempt (optional)', question: 'Your answer', approval: 'A note (optional)' };

const MOST_CHIPS = 12;

// drafts hold what has been typed and chosen on each card, so that it outlasts a look at the logs.
const drafts = new Map();

// askCard takes Asks that share a fingerprint. Its key tells it from other cards while they come and go.
export function askCard(asks, key = asks[0].id) {
  const [ask] = asks;
  if (!drafts.has(key)) drafts.set(key, { key, note: '' });
  const draft = drafts.get(key);
  const several = asks.length > 1;
  return h('article.card.ask', { key, class: ask.kind === 'failure' ? 'failed' : 'paused', tabindex: -1, 'data-item': true },
    h('header', {},
      ask.kind === 'failure' ? badge('failed', ask.failure_type) : badge('paused', capital(ask.kind)),
      h('h2', {}, several ? `${asks.length} Asks with one cause` : [h('a', { href: pipelineLink(ask.pipeline) }, ask.name), h('span.muted', {}, ' / '), ask.step]),
      h('span.aside', {}, ask.attempts > 0 && h('a', { href: logLink(ask.pipeline, ask.step) }, 'Log'), when(ask.time))),
    ask.kind === 'failure'
      ? [h('p.muted', {}, ask.why), h('pre.quote', { tabindex: 0 }, plain(ask.error))]
      : h('p.question', {}, plain(ask.question)),
    several && chips(asks),
    precedent('Seen before', ask.seen_before),
    h('textarea', {
      rows: 1, placeholder: NOTES[ask.kind], 'aria-label': NOTES[ask.kind], value: draft.note,
      oninput: (event) => update(draft, { note: event.target.value }),
    }),
    draft.error && h('p.notice', { role: 'alert' }, draft.error),
    draft.action ? secondThought(asks, draft) : buttons(asks, draft));
}

function chips(asks) {
  return h('p.chips', {},
    asks.slice(0, MOST_CHIPS).map((ask) => h('a.tag', { href: pipelineLink(ask.pipeline), title: ask.id }, `${ask.name} / ${ask.step}`)),
    asks.length > MOST_CHIPS && h('span.muted', {}, `and ${asks.length - MOST_CHIPS} more`));
}

function update(draft, changes) {
  Object.assign(draft, changes);
  redraw();
}

// single drops the second half of a double click, which would land on whatever has taken the button's place.
function single(act) {
  return (event) => event.detail > 1 || act();
}

function labelOf(action, asks) {
  const label = action === 'retry' && asks[0].kind === 'question' ? 'Answer' : capital(action);
  if (action === 'done') return asks.length > 1 ? 'Mark all done' : 'Mark done';
  return asks.length > 1 ? `${label} all` : label;
}

function buttons(asks, draft) {
  const option = (name, label) => h('label', { key: name },
    h('input', { type: 'checkbox', checked: draft[name], onchange: (event) => update(draft, { [name]: event.target.checked }) }), label);
  return h('div.actions', { key: 'buttons', 'aria-busy': draft.busy && 'true' },
    asks[0].actions.map((action) => {
      const { hint, class: look } = ACTIONS[action] ?? {};
      return h('button', { key: action, class: look, title: hint, 'data-action': action, onclick: single(() => choose(asks, draft, action)) }, labelOf(action, asks));
    }),
    asks[0].kind !== 'approval' && h('span.options', {},
      asks[0].actions.includes('reassign') && option('lesson', 'Keep the note as a lesson'), option('reload', 'Reload the workflow')));
}

// secondThought asks for the agent, or for a second press before what cannot be undone.
function secondThought(asks, draft) {
  const { warning, class: look } = ACTIONS[draft.action];
  const focus = (element, { fresh }) => fresh && element.focus();
  return h('div.actions', { key: 'confirm', 'aria-busy': draft.busy && 'true' },
    h('span.prompt', {}, warning ?? 'Which agent is to take over?'),
    draft.action === 'reassign' && h('select', { 'aria-label': 'Agent', onchange: (event) => update(draft, { agent: event.target.value }) },
      draft.agents.map((agent) => h('option', { selected: agent === draft.agent }, agent))),
    h('button', { key: 'yes', class: look ?? 'primary', 'data-action': 'confirm', onclick: single(() => send(asks, draft, draft.action)) },
      labelOf(draft.action, asks)),
    h('button', { key: 'no', after: focus, onclick: () => update(draft, { action: null }) }, 'Cancel'));
}

async function choose(asks, draft, action) {
  if (ACTIONS[action]?.warning) return update(draft, { action, error: null });
  if (action !== 'reassign') return send(asks, draft, action);
  return attempt(draft, async () => {
    const pipeline = await getJSON(`pipelines/${asks[0].pipeline}`);
    const own = pipeline.beads.find((b) => b.step === asks[0].step)?.agent;
    Object.assign(draft, { action, agents: pipeline.agents, agent: pipeline.agents.find((agent) => agent !== own) });
  });
}

function send(asks, draft, action) {
  const answer = {
    action, note: draft.note, agent: action === 'reassign' ? draft.agent : undefined, lesson: draft.lesson, reload: draft.reload && action !== 'abort',
  };
  return attempt(draft, async () => {
    const path = `asks/${asks[0].id}/answer`;
    const outcomes = asks.length > 1 ? await post(`${path}-alike`, answer) : [await post(path, answer)];
    const refused = outcomes.filter((outcome) => outcome.error);
    if (refused.length) throw new Error(`${refused.length} of ${outcomes.length} could not be answered. The first: ${refused[0].error}`);
    toast(`Answered ${asks.length > 1 ? count(outcomes.length, 'Ask') : `${asks[0].name} / ${asks[0].step}`}: ${action}.`);
    drafts.delete(draft.key);
  });
}

// attempt does one thing at a time for a card, and shows there what went wrong.
async function attempt(draft, work) {
  if (draft.busy) return;
  update(draft, { busy: true, error: null });
  try {
    await work();
  } catch (error) {
    draft.error = error.message;
    if (error.status === 409) toast(error.message); // It was answered elsewhere, so its card is about to go.
  }
  draft.busy = false;
  reload();
}
