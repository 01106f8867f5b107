// A pipeline's attempts: as bars over time, and as a table.

import { h } from '../dom.js';
import { addUp, clock, cost, count, duration, elapsed, gist, NONE, plain, timeOf, tokens } from '../format.js';
import { empty, mark, paged, table } from '../parts.js';
import { logLink } from '../route.js';

// A wait of more than LONG_WAIT of the time worked is drawn as FOLDED of it.
const LONG_WAIT = 0.5;
const FOLDED = 0.08;

export function view(pipeline, _, params) {
  const beads = pipeline.beads.filter((b) => b.jobs.length);
  if (!beads.length) return empty('waiting', 'No attempts yet', 'Each will be drawn here as it runs.');
  const scale = scaleFor(beads.flatMap((b) => b.jobs));
  const attempts = beads.flatMap(attemptsOf).sort((a, b) => timeOf(b.started) - timeOf(a.started));
  const [rows, more] = paged(attempts, params, (attempt) => cells(pipeline, attempt));
  return [
    h('div.timeline', {},
      beads.map((bead) => [
        h('span.label', { title: bead.step }, h('bdi', {}, bead.step)),
        h('div.track', {},
          scale.folds.map(({ from, to }) => h('i.fold', { style: scale.span(from, to), title: `${duration(to - from)} of waiting` })),
          withoutCommits(bead.jobs).map((job) => bar(pipeline, bead, job, scale))),
      ]),
      h('div.axis', {}, h('span', {}, clock(scale.start)), h('span', {}, `+${duration(scale.end - scale.start)}`))),
    table(['Attempt', 'Result', 'Agent?', '#Time?', '#Tokens?', '#Cost?'], rows),
    more,
  ];
}

// scaleFor folds long waits, or a night spent on an Ask would leave no room for the work.
function scaleFor(jobs) {
  const spans = jobs.map((job) => [timeOf(job.started), timeOf(job.ended)]).sort((a, b) => a[0] - b[0]);
  const start = spans[0][0];
  const waits = [];
  let end = start;
  for (const [from, to] of spans) {
    if (from > end) waits.push({ from: end, to: from });
    end = Math.max(end, to);
  }
  const worked = Math.max(1, waits.reduce((rest, { from, to }) => rest - (to - from), end - start));
  const folds = waits.filter(({ from, to }) => to - from > LONG_WAIT * worked);
  const offset = (time) => folds.reduce((at, { from, to }) => (time >= to ? at - (to - from) + FOLDED * worked : at), time - start);
  const percent = (length) => `${(100 * length) / (offset(end) || 1)}%`;
  return { start, end, folds, span: (from, to) => ({ left: percent(offset(from)), width: percent(offset(to) - offset(from)) }) };
}

// withoutCommits draws a commit that went well as the end of the work before it.
function withoutCommits(jobs) {
  const joins = (job) => job?.mode === 'commit' && !job.failure_type;
  return jobs.flatMap((job, i) => {
    if (i > 0 && joins(job) && !jobs[i - 1].failure_type) return [];
    return joins(jobs[i + 1]) && !job.failure_type ? { ...job, ended: jobs[i + 1].ended } : job;
  });
}

function stateOf(job) {
  if (!job.ended) return 'running';
  if (job.response) return job.failure_type === 'interrupted' ? 'interrupted' : 'failed';
  return job.failure_type || job.void || job.mode === 'shelve' ? 'cancelled' : 'done';
}

function bar(pipeline, bead, job, scale) {
  const part = job.iteration ? `, iteration ${job.iteration}` : job.mode === 'work' ? '' : `, ${job.mode}`;
  return h('a.bar', {
    class: stateOf(job), href: logLink(pipeline.id, bead.step, job.attempt), style: scale.span(timeOf(job.started), timeOf(job.ended)),
    title: `${bead.step}, attempt ${job.attempt}${part}: ${job.failure_type ?? stateOf(job)}, ${elapsed(job)}`,
    tabindex: -1, 'aria-hidden': 'true', // The table has the same links.
  });
}

// attemptsOf joins the jobs of each attempt, as far as one that failed. What the
// factory does afterwards, such as setting the work aside, is a row of its own.
function attemptsOf(bead) {
  const rows = [];
  for (const job of bead.jobs) {
    const last = rows.at(-1)?.at(-1);
    if (last?.attempt === job.attempt && !last.response) rows.at(-1).push(job);
    else rows.push([job]);
  }
  return rows.map((jobs) => ({
    ...jobs.at(-1), bead, began: jobs[0].mode, started: jobs[0].started, agent: jobs.find((job) => job.agent)?.agent, usage: addUp(jobs.map((job) => job.usage)),
  }));
}

function cells(pipeline, attempt) {
  const { state, text } = outcomeOf(pipeline, attempt);
  return [
    h('a.attempt', { href: logLink(pipeline.id, attempt.bead.step, attempt.attempt) },
      mark(state), h('span.wrap', {}, attempt.bead.step), h('span.muted', {}, `#${attempt.attempt}`)),
    attempt.error ? h('details.error', {}, h('summary.clip', {}, text), h('pre.quote', {}, plain(attempt.error))) : h('div.clip', {}, text),
    attempt.agent ?? NONE, elapsed(attempt), tokens(attempt.usage), cost(attempt.usage),
  ];
}

function outcomeOf(pipeline, row) {
  const { bead, attempt, ended, void: unused, failure_type: type, response, error, began, mode } = row;
  const remark = (state, text) => ({ state, text: h('span.muted', {}, text) });
  if (!ended) return { state: 'running', text: 'Running' };
  if (type === 'interrupted') return { state: type, text: [h('span.flag.interrupted', {}, 'Interrupted'), gist(error ?? '')] };
  if (response) return { state: 'failed', text: [h('span.flag.failed', {}, `${type} → ${response}`), gist(error ?? '')] };
  if (unused) return remark('cancelled', bead.state === 'cancelled' ? 'Cancelled' : 'Replaced by rework');
  if (type) return { state: 'cancelled', text: gist(error ?? type) };
  if (began === 'shelve') return remark('skipped', 'Its work was set aside');
  if (began === 'commit') return remark('skipped', 'Its work was committed');
  const parts = pipeline.beads.filter((b) => b.parent === bead.step);
  const unfinished = parts.filter((part) => part.state !== 'done');
  if (unfinished.length && began !== 'check' && mode !== 'commit') {
    const failed = unfinished.filter((part) => part.trouble && part.state !== 'running').length;
    return remark(failed ? 'failed' : bead.state, failed ? `${failed} of ${count(parts.length, 'part')} failed` : `Split into ${count(parts.length, 'part')}`);
  }
  return attempt === bead.attempts && bead.output ? { state: 'done', text: gist(bead.output) } : remark('done', 'Passed');
}
