// One pipeline's change, beside its proof and what its steps say.

import { getJSON, getText } from '../api.js';
import { askCard } from '../ask.js';
import { parseDiff } from '../diff/parse.js';
import { diffView } from '../diff/view.js';
import { h } from '../dom.js';
import { aimOf, capital, cost, elapsed, nameOf } from '../format.js';
import { empty } from '../parts.js';
import { proofCard } from '../pipeline/proof.js';
import { accounts } from '../review/accounts.js';
import { commentable, requestOf } from '../review/comments.js';
import { decision, mayRevise } from '../review/decision.js';
import { isOpen, standingBadge } from '../review/landing.js';
import { pipelineLink, reviewLink } from '../route.js';

export const title = ({ review }) => `Review ${nameOf(review)}`;

// A change is read once for its two commits, and drawn again only when it or its comments change.
let read = {};
let drawn = {};

export async function load({ id }) {
  const [review, pipeline, pipelines] = await Promise.all([getJSON(`reviews/${id}`), getJSON(`pipelines/${id}`), getJSON('pipelines')]);
  const range = `${review.id} ${review.from} ${review.to}`;
  if (read.range !== range) read = { range, files: review.to && !review.unseen ? parseDiff(await getText(`reviews/${review.id}/diff`)) : [] };
  return { review, pipeline, pipelines, reviews: review.after.length ? await getJSON('reviews') : [], files: read.files };
}

export function view(data, _, allAsks) {
  const { review, pipelines } = data;
  const asks = allAsks.filter((ask) => ask.pipeline === review.id);
  const waiting = pipelines.filter((p) => isOpen(p) && p.id !== review.id);
  const next = waiting.find((p) => pipelines.indexOf(p) > pipelines.findIndex(({ id }) => id === review.id)) ?? waiting[0];
  const side = [proofCard(review.proof), builtOn(data), accounts(review)].flat().filter(Boolean);
  return [
    h('header.heading', {},
      h('div', {},
        h('p.crumbs', {}, h('a', { href: '#/review' }, 'Review'), ' / ', h('code', {}, review.id)),
        h('div.titled', {}, h('h1', {}, aimOf(review) ?? review.name), standingBadge(review)),
        h('p.muted', {}, review.task && [h('span.tag', {}, review.task), ' '],
          [review.name, elapsed(review), review.usage.known_cost_usd != null && cost(review.usage)].filter(Boolean).join(' · '), ' · ',
          h('a', { href: pipelineLink(review.id) }, 'Steps and logs'))),
      next && h('a.button', { href: reviewLink(next.id), title: nameOf(next), class: isOpen(review) || asks.length ? 'wide-only' : 'primary', 'data-action': 'next' }, `Next (${waiting.length} left)`)),
    review.why && !asks.length && h('p', { class: review.ended ? 'caution' : 'precedent', role: 'status' }, capital(review.why)),
    asks.map((ask) => askCard([ask])),
    decision(data),
    h('div.review', {}, side.length > 0 && h('aside', {}, side), h('section.card', { key: 'change', 'aria-label': 'Change' }, change(data))),
  ];
}

function builtOn({ review, pipelines }) {
  const earlier = pipelines.filter((p) => review.after.includes(p.id));
  return earlier.length > 0 && h('section.card.account', { key: 'after' }, h('h2', {}, 'Built on'),
    earlier.map((p) => h('p.titled', {}, h('a', { href: reviewLink(p.id) }, nameOf(p)), standingBadge(p))));
}

function change({ review, files }) {
  if (review.unseen) return empty('aborted', 'The change cannot be shown', review.unseen);
  if (!review.branch) return empty('skipped', 'No change of its own', 'This pipeline worked in the project’s own folder, so there is nothing to merge.');
  if (!files.length) return empty('pending', 'Nothing committed', h('a', { href: pipelineLink(review.id, { tab: 'diff' }) }, 'See what is in its worktree'));
  const comments = mayRevise(review) && requestOf(review.id).comments;
  const standing = JSON.stringify(comments);
  if (drawn.files !== files || drawn.standing !== standing) {
    drawn = { files, standing, view: diffView(files, comments ? commentable(review.id, comments) : undefined) };
  }
  return drawn.view;
}
