// What one attempt printed.

import { getText, request } from '../api.js';
import { h } from '../dom.js';
import { empty } from '../parts.js';
import { change } from '../route.js';
import { toast } from '../signals.js';
import { stayAtEnd } from './scroll.js';

const TAIL_BYTES = 256 << 10;

export async function load(pipeline, params) {
  const bead = pipeline.beads.find((b) => b.step === params.step) ?? mostTelling(pipeline.beads);
  const chosen = { step: bead.step, attempt: Math.min(Number(params.attempt) || Infinity, bead.attempts) };
  const text = chosen.attempt > 0 ? await getText(`pipelines/${pipeline.id}/logs`, { ...chosen, tail: TAIL_BYTES }) : '';
  return { ...chosen, attempts: bead.attempts, text };
}

function mostTelling(beads) {
  return beads.find((b) => b.state === 'paused') ?? beads.find((b) => b.state === 'running') ?? beads.findLast((b) => b.attempts) ?? beads[0];
}

export function view(pipeline, { step, attempt, attempts, text }) {
  const numbers = Array.from({ length: attempts }, (_, i) => i + 1);
  return [
    h('div.toolbar', {},
      picker('Step', pipeline.beads.map((b) => b.step), step, (value) => change({ step: value, attempt: null })),
      attempts > 0 && picker('Attempt', numbers, attempt, (value) => change({ step, attempt: value })),
      text && h('button', { onclick: () => download(pipeline, step, attempt) }, 'Download')),
    text
      ? h('pre.log', { key: `${step} ${attempt}`, tabindex: 0, 'aria-label': 'Log', ...stayAtEnd }, text)
      : empty('pending', attempts ? 'This attempt has printed nothing' : 'This step has made no attempt'),
  ];
}

function picker(label, values, chosen, choose) {
  return h('label', { key: label }, label,
    h('select', { onchange: (event) => choose(event.target.value) }, values.map((value) => h('option', { key: value, value, selected: value === chosen }, value))));
}

async function download(pipeline, step, attempt) {
  try {
    const log = await (await request(`pipelines/${pipeline.id}/logs`, { step, attempt })).blob();
    const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(log), download: `${pipeline.id}-${step}-${attempt}.log` });
    link.click();
    URL.revokeObjectURL(link.href);
  } catch (error) {
    toast(`The log could not be downloaded: ${error.message}`);
  }
}
