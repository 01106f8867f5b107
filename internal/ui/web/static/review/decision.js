// Merge, revise and discard, each with a second step that says what it will do.

import { post } from '../api.js';
import { h } from '../dom.js';
import { attempt, focusAtFirst, noteField, single, trouble, update } from '../form.js';
import { capital, count, nameOf } from '../format.js';
import { picker } from '../parts.js';
import { reviewLink } from '../route.js';
import { toast } from '../signals.js';
import { dropRequest, keepRequest, noteOf, placeOf, removeComment, requestOf, written } from './comments.js';
import { foundations, isOpen, reservation } from './landing.js';

let form = {};

// A choice lasts only as long as the work, and what depends on it, is what it was made for.
function formOf({ id, to, state }, { dependants }) {
  const subject = `${id} ${to} ${state} ${dependants}`;
  if (form.subject !== subject) form = { subject, from: '' };
  return form;
}

export const mayRevise = (review) => Boolean(review.ended) && review.landing !== 'discarded';
const mayDiscard = (review) => Boolean(review.branch) && review.landing !== 'merged' && review.landing !== 'discarded';

// decision takes the review page's data.
export function decision(data) {
  const { review, pipeline } = data;
  const own = formOf(review, pipeline);
  const comments = written(requestOf(review.id).comments).length;
  const button = (choice, label, look) => h('button', {
    key: choice, class: look, 'data-action': choice, 'aria-expanded': String(own.choice === choice),
    onclick: single(() => update(own, { choice: own.choice === choice ? null : choice, error: null })),
  }, label);
  if (!mayRevise(review) && !mayDiscard(review)) return null;
  return h('section.card.decision', { key: 'decision', 'aria-label': 'Decision' },
    h('div.actions', {},
      isOpen(review) && button('merge', 'Merge', !own.choice && !comments && 'primary'),
      mayRevise(review) && button('revise', comments ? `Revise (${comments})` : 'Revise', !own.choice && comments > 0 && 'primary'),
      mayDiscard(review) && button('discard', 'Discard', 'danger'),
      mayRevise(review) && data.files.length > 0 && h('span.aside.wide-only', {}, 'Press a line’s number to comment on it.')),
    own.choice && h('div.form', { key: own.choice, 'aria-busy': own.busy && 'true' }, { merge, revise, discard }[own.choice](data, own)));
}

export function linkList(pipelines, remark = () => null) {
  return h('ul', {}, pipelines.map((p) => h('li', {}, h('a', { href: reviewLink(p.id) }, nameOf(p)), remark(p) && h('span.muted', {}, ` – ${remark(p)}`))));
}

export function squashBox(own) {
  return h('label.check', {}, h('input', { type: 'checkbox', checked: own.squash, onchange: (event) => update(own, { squash: event.target.checked }) }), 'Squash into one commit');
}

// confirmation ends a second step. Act returns what to tell the user.
export function confirmation(own, { label, look = 'primary', act, focus = true }, ...options) {
  const confirm = () => attempt(own, async () => {
    toast(await act());
    own.choice = null;
  });
  return [trouble(own), h('div.actions', {},
    h('button', { key: 'yes', class: look, 'data-action': 'confirm', onclick: single(confirm) }, label),
    h('button', { key: 'no', after: focus && focusAtFirst, onclick: () => update(own, { choice: null }) }, 'Not now'),
    options)];
}

// queuedAccount tells of a reply to a merge.
export function queuedAccount({ queued, passed }) {
  const merging = queued.length > 1 ? count(queued.length, 'pipeline') : queued.map(nameOf)[0];
  return [merging && `Merging ${merging}.`, ...passed.map((p) => `${nameOf(p)} ${p.why}.`)].filter(Boolean).join(' ');
}

function merge({ review, reviews }, own) {
  const first = foundations(review, reviews);
  const unsent = written(requestOf(review.id).comments).length;
  const act = async () => {
    const reply = await post(`pipelines/${review.id}/merge`, { squash: own.squash });
    dropRequest(review.id);
    return queuedAccount(reply);
  };
  return [
    h('p', {}, 'If its workflow has checks, it lands only if the merged result passes them. An agent resolves any conflict.'),
    reservation(review) && h('p.caution', {}, `${capital(reservation(review))}.`),
    unsent > 0 && h('p.caution', {}, `Your ${count(unsent, 'comment')} will not be sent.`),
    first.length > 0 && [h('p', {}, 'It was built on this work, which is merged first:'), linkList(first, reservation)],
    confirmation(own, { label: first.length ? `Merge ${count(first.length + 1, 'pipeline')}` : 'Merge it', act }, squashBox(own)),
  ];
}

function revise({ review, pipeline }, own) {
  const request = requestOf(review.id);
  const steps = pipeline.beads.filter((b) => !b.parent && !b.step.startsWith('(')).map((b) => b.step);
  const act = async () => {
    const note = noteOf(requestOf(review.id));
    if (!note) throw new Error('Say what is to change, here or on a line.');
    await post(`pipelines/${review.id}/revise`, { note, from: own.from });
    dropRequest(review.id);
    return `Revising ${nameOf(review)}.`;
  };
  return [
    noteField('What is to change?', request.note, (note) => keepRequest(review.id, { note }), { after: focusAtFirst }),
    written(request.comments).map((comment) => h('p.remark', {},
      h('span', {}, h('code.muted', {}, placeOf(comment)), ' ', comment.text), h('button.link', { onclick: () => removeComment(review.id, comment) }, 'Remove'))),
    confirmation(own, { label: 'Send it back', act, focus: false },
      steps.length > 1 && picker('From', ['', ...steps], own.from, (from) => update(own, { from }), (step) => step || 'the last step that wrote code')),
  ];
}

function discard({ review, pipeline, pipelines }, own) {
  const later = pipelines.filter((p) => pipeline.dependants.includes(p.id));
  const act = async () => {
    const all = await post(`pipelines/${review.id}/discard`, { cascade: later.length > 0 });
    const stuck = all.find((p) => p.error);
    dropRequest(review.id);
    if (stuck) return `${nameOf(stuck)} is discarded, but not cleared away: ${stuck.error}`;
    const { ref, task_reopened: reopened } = all.find((p) => p.id === review.id);
    return [`Discarded ${all.length > 1 ? count(all.length, 'pipeline') : nameOf(review)}.`, ref && `The work is kept on ${ref}.`, reopened && 'The task is open.'].filter(Boolean).join(' ');
  };
  return [
    h('p', {}, !review.ended && 'The pipeline ends. ', 'Its worktree and its branch are removed, and its work is kept on a git ref.', review.task && ' Its task is open again.'),
    later.length > 0 && [h('p.caution', {}, 'These depend on it, and are discarded too:'), linkList(later)],
    confirmation(own, { label: later.length ? `Discard ${count(later.length + 1, 'pipeline')}` : 'Discard it', look: 'danger', act }),
  ];
}
