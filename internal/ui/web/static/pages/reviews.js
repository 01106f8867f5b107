// The morning's list: the work that waits for a decision, and what else the night has left.

import { getJSON, post } from '../api.js';
import { h } from '../dom.js';
import { single, update } from '../form.js';
import { addUp, aimOf, awaited, capital, cost, count, gist, nameOf, NONE } from '../format.js';
import { empty, heading, mark, paged } from '../parts.js';
import { verdict } from '../pipeline/proof.js';
import { confirmation, linkList, queuedAccount, squashBox } from '../review/decision.js';
import { foundations, isOpen, landingFlag, reservation } from '../review/landing.js';
import { pipelineLink, reviewLink } from '../route.js';

export const pace = 2000;

export const title = () => 'Review';

export async function load() {
  const [reviews, pipelines] = await Promise.all([getJSON('reviews'), getJSON('pipelines')]);
  return { reviews, pipelines };
}

const form = {};

export function view({ reviews, pipelines }, { params }, asks) {
  const open = reviews.filter(isOpen);
  const unfinished = pipelines.filter((p) => !p.ended);
  const sound = open.filter((review) => !whyLeftOut(review, open, pipelines));
  const merging = form.choice && mergeAll(open, pipelines);
  const choose = () => update(form, { choice: 'merge', shown: sound.map((review) => review.id), error: null });
  const list = (name, items, draw) => items.length > 0 && h('section', { key: name }, h('h2.section', {}, name), h('div.card.list', {}, paged(items, params, draw)));
  return [
    heading('Review', summary(open, pipelines, asks),
      sound.length > 0 && !merging && h('button.primary', { 'data-action': 'merge-all', onclick: single(choose) }, sound.length === open.length ? 'Merge all…' : `Merge ${sound.length} of ${open.length}…`)),
    merging,
    list('Waiting for your decision', open, row),
    !open.length && h('div.card', {}, empty('done', 'Nothing waits to be merged', 'A pipeline that completes on a branch appears here, with its change and its proof.')),
    list('Not finished', unfinished, (p) => unfinishedRow(p, asks.find((ask) => ask.pipeline === p.id))),
    list('Ended, with nothing to merge', reviews.filter((review) => !isOpen(review)), row),
  ];
}

function summary(open, pipelines, asks) {
  const landed = (landing) => pipelines.filter((p) => p.landing === landing).length;
  const spent = cost(addUp(open.map((review) => review.usage)));
  return [
    `${open.length} ready${spent === NONE ? '' : `, for ${spent}`}`, asks.length > 0 && `${count(asks.length, 'Ask')} open`,
    landed('merged') > 0 && `${landed('merged')} merged`, landed('discarded') > 0 && `${landed('discarded')} discarded`,
  ].filter(Boolean).join(' · ');
}

function whyLeftOut(review, open, pipelines) {
  const earlier = foundations(review, open);
  const needed = [review, ...earlier].flatMap(({ after }) => after);
  const obstacle = earlier.find(reservation) ?? pipelines.find((p) => needed.includes(p.id) && (p.state !== 'completed' || p.landing === 'discarded'));
  return reservation(review) ?? (obstacle && `it is built on ${nameOf(obstacle)}`);
}

// mergeAll takes only what was listed when its button was pressed.
function mergeAll(open, pipelines) {
  const chosen = open.filter((review) => form.shown.includes(review.id));
  const left = open.filter((review) => !chosen.includes(review));
  const act = async () => queuedAccount(await post('merge', { pipelines: chosen.map((review) => review.id), squash: form.squash }));
  return chosen.length > 0 ? h('section.card.form', { key: 'merge', 'aria-busy': form.busy && 'true' },
    h('p', {}, 'These are merged in the order of their dependencies. One that has checks lands only if the result passes them.'),
    linkList(chosen),
    left.length > 0 && [h('p', {}, 'These are left out:'), linkList(left, (review) => whyLeftOut(review, open, pipelines))],
    confirmation(form, { label: `Merge ${count(chosen.length, 'pipeline')}`, act }, squashBox(form))) : null;
}

function entry(p, href, detail, ...figures) {
  return h('a.entry', { key: p.id, href, 'data-item': true },
    mark(p.state),
    h('span.what', {}, h('span.name', {}, p.task && h('span.tag', {}, p.task), h('strong', {}, aimOf(p) ?? p.name)), h('span.muted.clip', {}, detail)),
    h('span.figures', {}, figures));
}

function row(review) {
  const total = (field) => review.files.reduce((sum, file) => sum + file[field], 0);
  const followUps = review.steps.flatMap((step) => step.follow_ups).length;
  const told = review.why ?? review.steps.findLast((step) => step.summary && !step.verdict)?.summary ?? review.name;
  return entry(review, reviewLink(review.id), [review.landing !== 'ready' && landingFlag(review), gist(told)],
    review.revisions.length > 0 && h('span.tag', {}, 'revised'),
    followUps > 0 && h('span.tag', {}, count(followUps, 'follow-up')),
    verdict(review.proof),
    review.files.length > 0 && h('span.tally', {}, count(review.files.length, 'file'), h('span.done', {}, `+${total('added')}`), h('span.failed', {}, `−${total('deleted')}`)),
    h('span.number', {}, cost(review.usage)));
}

function unfinishedRow(p, ask) {
  const at = p.beads.filter((b) => b.state === 'running').map((b) => b.step).join(', ');
  const doing = at ? `Running ${at}` : awaited(p) ?? capital(p.state === 'running' ? 'queued' : p.state);
  return entry(p, pipelineLink(p.id), ask ? [h('span.flag.paused', {}, 'Needs you'), gist(ask.question ?? ask.error)] : doing, h('span.number', {}, cost(p.usage)));
}
