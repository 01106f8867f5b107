// What the task asked for, and what the agents and reviewers say of the work.

import { h } from '../dom.js';
import { count, plain } from '../format.js';
import { mark } from '../parts.js';

export function accounts(review) {
  const asked = review.description ?? review.goal;
  return [
    asked && part('Asked for', prose(asked)),
    review.revisions.length > 0 && part(`Revised ${count(review.revisions.length, 'time')}`, review.revisions.map((note) => h('pre.quote', { tabindex: 0 }, note))),
    review.steps.length > 0 && part('What the steps say', review.steps.map(account)),
  ];
}

// prose sets off the headings and bullets of Markdown, and leaves all else as it was written.
function prose(text) {
  return h('div.prose', { tabindex: 0 }, plain(text).split('\n').filter((line) => line.trim()).map((line) => {
    const [, sign, rest] = /^(#+|[-*]) (.*)/.exec(line) ?? [];
    return sign ? h(sign.startsWith('#') ? 'h3' : 'p.bullet', {}, rest) : h('p', {}, line);
  }));
}

function part(title, content) {
  return h('section.card.account', { key: title }, h('h2', {}, title), content);
}

function account({ step, agent, state, summary, remarks, verdict, report, follow_ups: followUps }) {
  return h('div.step', { key: step },
    h('p.titled', {}, mark(state), h('strong', {}, step), h('span.muted', {}, agent), verdict && h('span.flag', { class: state }, verdict)),
    summary && prose(summary),
    remarks.map((remark) => h('p.caution', {}, plain(remark))),
    followUps.length > 0 && [h('p.muted', {}, 'Follow-ups'), h('ul', {}, followUps.map((item) => h('li', {}, plain(item))))],
    report && h('details', {}, h('summary.link', {}, 'The whole report'), h('pre.quote', { tabindex: 0 }, plain(report))));
}
