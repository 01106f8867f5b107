// The choice of one attempt, for the tabs that read its log.

import { timeOf } from '../format.js';
import { empty, picker } from '../parts.js';
import { change } from '../route.js';

// chooseAttempt returns the attempt that the address names, or else the most telling. Attempt is 0 if there is none.
export function chooseAttempt({ beads }, params) {
  if (params.step && !beads.some((b) => b.step === params.step)) return { step: params.step, attempt: Number(params.attempt) || null, attempts: 0 };
  const bead = beads.find((b) => b.step === params.step) ?? mostTelling(beads);
  return { step: bead.step, attempt: Math.min(Number(params.attempt) || Infinity, bead.attempts), attempts: bead.attempts };
}

function mostTelling(beads) {
  const tried = beads.filter((b) => b.jobs.length).sort((a, b) => timeOf(a.jobs.at(-1).ended) - timeOf(b.jobs.at(-1).ended));
  const [first] = ['paused', 'running', 'failed', 'cancelled'].flatMap((state) => tried.findLast((b) => b.state === state) ?? []);
  return first ?? tried.at(-1) ?? beads[0];
}

export function attemptPickers(pipeline, { step, attempt, attempts }) {
  return [
    picker('Step', [...new Set([...pipeline.beads.map((b) => b.step), step])], step, (value) => change({ step: value, attempt: null })),
    attempts > 0 && picker('Attempt', Array.from({ length: attempts }, (_, i) => i + 1), attempt, (value) => change({ step, attempt: value })),
  ];
}

// nothingLogged says why an attempt's log has nothing to show.
export function nothingLogged(pipeline, { step, attempt }) {
  if (attempt === 0) return empty('pending', 'This step has made no attempt');
  const started = pipeline.beads.find((b) => b.step === step)?.jobs.find((job) => job.attempt === attempt)?.started ?? pipeline.started;
  return pipeline.logs_removed && timeOf(started) < timeOf(pipeline.logs_removed)
    ? empty('skipped', 'This log has been removed', 'A clean-up with factory gc removed the logs of this pipeline.')
    : empty('pending', 'This attempt has printed nothing');
}
