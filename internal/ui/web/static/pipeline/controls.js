// Pause, resume, interrupt and cancel, for a pipeline that has not ended; and the way to its review.

import { post } from '../api.js';
import { h } from '../dom.js';
import { attempt, focusAtFirst, noteField, single, trouble, update } from '../form.js';
import { picker } from '../parts.js';
import { isOpen } from '../review/landing.js';
import { reviewLink } from '../route.js';
import { toast } from '../signals.js';

let form = {};

function formOf(p) {
  if (form.id !== p.id) form = { id: p.id, note: '' };
  return form;
}

// Only an attempt's own work can be interrupted, not a commit or a landing.
const working = (p) => p.beads.filter((b) => b.state === 'running' && ['work', 'split', 'resolve'].includes(b.jobs.at(-1)?.mode)).map((b) => b.step);

function send(p, action, said, body) {
  const own = formOf(p);
  return attempt(own, async () => {
    await post(`pipelines/${p.id}/${action}`, body);
    Object.assign(own, { asking: null, note: '' });
    toast(said);
  });
}

export function controls(p) {
  const review = p.branch && h('a.button', { key: 'review', href: reviewLink(p.id), class: isOpen(p) && 'primary' }, 'Review');
  if (p.ended) return h('div.actions.tools', {}, review);
  const button = (action, label, act, props) => h('button', { key: action, 'data-action': action, onclick: single(act), ...props }, label);
  const ask = (asking) => () => update(formOf(p), { asking, step: working(p)[0], error: null });
  return h('div.actions.tools', { 'aria-busy': formOf(p).busy && 'true' },
    review,
    p.paused_by_hand
      ? button('resume', 'Resume', () => send(p, 'resume', 'Resumed.'), { class: 'primary' })
      : button('pause', 'Pause', () => send(p, 'pause', 'Paused. Steps that have started run on.'), { title: 'Let no new step start' }),
    working(p).length > 0 && button('interrupt', 'Interrupt', ask('interrupt'), { title: 'Stop the running attempt, and keep its files' }),
    button('cancel', 'Cancel', ask('cancel'), { class: 'danger', title: 'End the pipeline, and keep its work' }));
}

// controlsPrompt is the second step of an interrupt or a cancellation.
export function controlsPrompt(p) {
  const own = formOf(p);
  if (p.ended || !own.asking) return trouble(own);
  const back = (props) => h('button', { onclick: () => update(own, { asking: null, error: null }), ...props }, 'Leave it running');
  return h('section.card.form', { key: own.asking, 'aria-busy': own.busy && 'true' }, own.asking === 'cancel' ? [
    h('p.prompt', {}, 'The pipeline ends, with its processes. Its work is kept.'),
    trouble(own),
    h('div.actions', {},
      h('button.danger', { 'data-action': 'confirm', onclick: single(() => send(p, 'cancel', 'Cancelled. Its work is kept.')) }, 'Cancel the pipeline'),
      back({ after: focusAtFirst })),
  ] : interruption(p, own, back()));
}

function interruption(p, own, back) {
  const steps = [...new Set([own.step, ...working(p)])];
  const noted = Boolean(own.note.trim());
  const said = noted ? `Interrupted ${own.step}. It goes on with your note.` : `Interrupted ${own.step}. It waits for your answer.`;
  return [
    h('h2', {}, `Interrupt ${own.step}`),
    h('p.muted', {}, 'Its files are kept, and no attempt is spent. With a note the agent goes on at once. Without one it waits for you.'),
    steps.length > 1 && picker('Step', steps, own.step, (step) => update(own, { step })),
    noteField('What should it do instead?', own.note, (note) => update(own, { note }), { after: focusAtFirst }),
    trouble(own),
    h('div.actions', {},
      h('button.primary', { 'data-action': 'confirm', onclick: single(() => send(p, 'interrupt', said, { step: own.step, note: own.note.trim() })) },
        noted ? 'Interrupt with this note' : 'Interrupt and wait'),
      back),
  ];
}
