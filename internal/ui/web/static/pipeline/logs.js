// What one attempt printed.

import { getText, request } from '../api.js';
import { h } from '../dom.js';
import { toast } from '../signals.js';
import { attemptPickers, chooseAttempt, nothingLogged } from './attempt.js';
import { growing } from './scroll.js';

const TAIL_BYTES = 256 << 10;

export async function load(pipeline, params) {
  const chosen = chooseAttempt(pipeline, params);
  const { step, attempt } = chosen;
  return { ...chosen, text: attempt === 0 ? '' : await getText(`pipelines/${pipeline.id}/logs`, { step, attempt, tail: TAIL_BYTES }) };
}

export function view(pipeline, loaded) {
  const { step, attempt, text } = loaded;
  return [
    h('div.toolbar', {}, attemptPickers(pipeline, loaded), text && h('button', { onclick: () => download(pipeline, step, attempt) }, 'Download')),
    text ? growing('pre.log', { key: `log ${step} ${attempt}`, 'aria-label': 'Log' }, text) : nothingLogged(pipeline, loaded),
  ];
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
