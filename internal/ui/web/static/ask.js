// The card on which an Ask, or several with one cause, is answered.

import { getJSON, post } from './api.js';
import { h } from './dom.js';
import { draftOf, keepDraft } from './drafts.js';
import { attempt, focusAtFirst, noteField, single, trouble, update } from './form.js';
import { capital, count, nameOf, plain } from './format.js';
import { badge, precedent, when } from './parts.js';
import { logLink, pipelineLink } from './route.js';
import { toast } from './signals.js';

const ACTIONS = {
  retry: { class: 'primary', hint: 'Start a new round with fresh attempts' },
  approve: { class: 'primary', hint: 'Let the pipeline go on' },
  reassign: { hint: 'Retry with another agent' },
  done: { hint: 'You did the work by hand; the evidence is checked', warningForAll: 'Each step is taken as done by hand, if its evidence holds.' },
  skip: { hint: 'Go on without the step', warning: 'The pipeline goes on without this step.' },
  reject: { hint: 'Send the work back, or else abort', warning: 'Unless the step sends work back, this aborts the pipeline.' },
  abort: { class: 'danger', hint: 'End the pipeline, keeping its work', warning: 'The pipeline ends for good. Its work is kept.' },
};

const NOTES = { failure: 'A note for the next attempt (optional)', question: 'Your answer', approval: 'A note (optional)' };

export function askCard(asks) {
  const [ask] = asks;
  const draft = draftOf(asks);
  const several = asks.length > 1;
  const card = { asks, draft, edit: (changes) => { keepDraft(asks, draft); update(draft, changes); } };
  return h('article.card.ask', { key: draft.key, class: ask.kind === 'failure' ? 'failed' : 'paused', tabindex: -1, 'data-item': true },
    h('header', {},
      ask.kind === 'failure' ? badge('failed', ask.failure_type) : badge('paused', capital(ask.kind)),
      h('h2', {}, several ? `${asks.length} Asks with one cause` : [h('a', { href: pipelineLink(ask.pipeline) }, nameOf(ask)), h('span.muted', {}, ' / '), ask.step]),
      h('span.aside', {},
        ask.kind === 'approval' && h('a', { href: pipelineLink(ask.pipeline, { tab: 'diff' }) }, 'See the change'),
        ask.attempts > 0 && h('a', { href: logLink(ask.pipeline, ask.step) }, 'Log'), when(ask.time))),
    ask.kind === 'failure'
      ? [h('p.muted', {}, ask.why), h('pre.quote', { tabindex: 0 }, plain(ask.error))]
      : h('p.question', {}, plain(ask.question)),
    several && h('p.chips', {}, asks.map((one) => h('a.tag', { href: pipelineLink(one.pipeline), title: one.id }, `${nameOf(one)} / ${one.step}`))),
    precedent('Seen before', ask.seen_before),
    noteField(NOTES[ask.kind], draft.note, (note) => card.edit({ note })),
    trouble(draft),
    isArmed(card) ? secondThought(card) : buttons(card));
}

// An action is armed only for the Asks that were shown when it was chosen.
function isArmed({ asks, draft }) {
  return draft.action && asks.every((ask) => draft.armedFor.includes(ask.id));
}

const hasAgent = (ask) => ask.actions.includes('reassign');

function labelOf(action, asks) {
  const label = action === 'retry' && asks[0].kind === 'question' ? 'Answer' : capital(action);
  if (action === 'done') return asks.length > 1 ? 'Mark all done' : 'Mark done';
  return asks.length > 1 ? `${label} all` : label;
}

function warningOf(action, asks) {
  return ACTIONS[action]?.warning ?? (asks.length > 1 ? ACTIONS[action]?.warningForAll : undefined);
}

function buttons(card) {
  const { asks, draft, edit } = card;
  const option = (name, label) => h('label', { key: name },
    h('input', { type: 'checkbox', checked: draft[name], onchange: (event) => edit({ [name]: event.target.checked }) }), label);
  return h('div.actions', { key: 'buttons', 'aria-busy': draft.busy && 'true' },
    asks[0].actions.filter((action) => asks.every((ask) => ask.actions.includes(action))).map((action) => {
      const { hint, class: look } = ACTIONS[action] ?? {};
      return h('button', { key: action, class: look, title: hint, 'data-action': action, onclick: single(() => choose(card, action)) }, labelOf(action, asks));
    }),
    asks[0].kind !== 'approval' && h('span.options', {},
      asks.some(hasAgent) && option('lesson', 'Keep the note as a lesson'), option('reload', 'Reload the workflow')));
}

// secondThought asks for the agent, or for a second press before what cannot be undone.
function secondThought(card) {
  const { asks, draft, edit } = card;
  return h('div.actions', { key: 'confirm', 'aria-busy': draft.busy && 'true' },
    h('span.prompt', {}, warningOf(draft.action, asks) ?? 'Which agent is to take over?'),
    draft.action === 'reassign' && h('select', { 'aria-label': 'Agent', onchange: (event) => edit({ agent: event.target.value }) },
      draft.agents.map((agent) => h('option', { value: agent, selected: agent === draft.agent }, agent, draft.missing.includes(agent) && ' (not installed)'))),
    h('button', { key: 'yes', class: ACTIONS[draft.action].class ?? 'primary', 'data-action': 'confirm', onclick: single(() => send(card, draft.action)) },
      labelOf(draft.action, asks)),
    h('button', { key: 'no', after: !draft.shown && focusOnce(draft), onclick: () => edit({ action: null }) }, 'Cancel'));
}

// The focus follows the press that armed a card, and not a later sight of it.
function focusOnce(draft) {
  return (element, state) => {
    focusAtFirst(element, state);
    draft.shown = true;
  };
}

function choose(card, action) {
  const { asks, draft, edit } = card;
  const armed = { action, armedFor: asks.map((ask) => ask.id), shown: false, error: null };
  if (warningOf(action, asks)) return edit(armed);
  if (action !== 'reassign') return send(card, action);
  edit({});
  return attempt(draft, async () => {
    const { beads, agents, missing_agents: missing } = await getJSON(`pipelines/${asks[0].pipeline}`);
    const own = beads.find((b) => b.step === asks[0].step)?.agent;
    Object.assign(draft, armed, { agents, missing, agent: agents.find((agent) => agent !== own && !missing.includes(agent)) ?? own });
  });
}

function objection({ asks, draft }, action) {
  if (draft.note.trim()) return null;
  if (action === 'retry' && asks[0].kind === 'question') return 'Type your answer first, or the agent would only ask again.';
  return draft.lesson && asks.some(hasAgent) ? 'Type a note first: a lesson is made of the note.' : null;
}

function send(card, action) {
  const { asks, draft, edit } = card;
  edit({ error: objection(card, action) });
  if (draft.error) return null;
  const answer = { action, note: draft.note, agent: action === 'reassign' ? draft.agent : undefined, reload: draft.reload && action !== 'abort' };
  const { lesson } = draft;
  return attempt(draft, async () => {
    const receipts = [];
    const refusals = [];
    for (const ask of asks) {
      await post(`asks/${ask.id}/answer`, { ...answer, lesson: lesson && hasAgent(ask) }).then((receipt) => receipts.push(receipt), (error) => refusals.push(error));
    }
    draft.action = null;
    if (receipts.length) toast(account(asks, action, receipts));
    else if (refusals[0].status === 409) toast('That has been answered elsewhere, so your answer was not used.');
    if (!refusals.length) return;
    throw new Error(asks.length > 1 ? `${refusals.length} of ${asks.length} could not be answered. The first: ${refusals[0].message}` : refusals[0].message);
  });
}

function account(asks, action, receipts) {
  const lesson = receipts.find((receipt) => receipt.lesson)?.lesson;
  return [
    `Answered ${asks.length > 1 ? count(receipts.length, 'Ask') : `${nameOf(asks[0])} / ${asks[0].step}`}: ${action}.`,
    lesson && `The note is kept as a lesson in ${lesson}.`,
    receipts.some((receipt) => receipt.saved) && 'It is only saved: nothing is driving the pipeline yet.',
  ].filter(Boolean).join(' ');
}
