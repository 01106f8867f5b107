// What has become of a pipeline's work, in words.

import { h } from '../dom.js';
import { badge } from '../parts.js';

const LANDINGS = {
  ready: ['waiting', 'Ready to merge'], pr: ['waiting', 'In a pull request'], merged: ['done', 'Merged'], discarded: ['cancelled', 'Discarded'],
};

// isOpen reports whether a pipeline's work waits to be merged or discarded.
export const isOpen = (p) => Boolean(p.ended) && (p.landing === 'ready' || p.landing === 'pr');

// standingBadge gives the landing of a pipeline that has ended, or else its state.
export function standingBadge(p) {
  return p.ended && p.landing ? badge(...LANDINGS[p.landing]) : badge(p.state);
}

export function landingFlag(p) {
  return p.ended && p.landing && h('span.flag', { class: LANDINGS[p.landing][0] }, LANDINGS[p.landing][1]);
}

// foundations returns the open work that a review was built on, however indirectly.
export function foundations(review, reviews) {
  const direct = reviews.filter((other) => review.after.includes(other.id) && isOpen(other));
  return [...new Set(direct.flatMap((other) => [...foundations(other, reviews), other]))];
}

// reservation says why work should not be merged unread, if it should not.
export function reservation(review) {
  if (review.proof?.verdict === 'doubted') return 'its proof is doubted';
  return review.landing === 'pr' ? 'it has a pull request' : review.why;
}
