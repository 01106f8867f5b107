// A pipeline's attempts: as bars over time, and as a table.

import { h } from '../dom.js';
import { addUp, clock, cost, duration, elapsed, gist, NONE, timeOf, tokens } from '../format.js';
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
        h('span.label', { title: bead.step }, bead.step),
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
  if (job.response) return 'failed';
  return job.failure_type || job.void ? 'cancelled' : 'done';
}

function bar(pipeline, bead, job, scale) {
  const part = job.iteration ? `, iteration ${job.iteration}` : job.mode === 'work' ? '' : `, ${job.mode}`;
  return h('a.bar', {
    class: stateOf(job), href: logLink(pipeline.id, bead.step, job.attempt), style: scale.span(timeOf(job.started), timeOf(job.ended)),
    title: `${bead.step}, attempt ${job.attempt}${part}: ${job.failure_type ?? stateOf(job)}, ${elapsed(job)}`,
    tabindex: -1, 'aria-hidden': 'true', // The table has the same links.
  });
}

// attemptsOf joins the jobs of each attempt, which ends as its last job does.
function attemptsOf(bead) {
  return [...Map.groupBy(bead.jobs, (job) => job.attempt).values()].map((jobs) => ({
    ...jobs.at(-1), bead, started: jobs[0].started, agent: jobs.find((job) => job.agent)?.agent, usage: addUp(jobs.map((job) => job.usage)),
  }));
}

function cells(pipeline, attempt) {
  return [
    h('a.attempt', { href: logLink(pipeline.id, attempt.bead.step, attempt.attempt) },
      mark(stateOf(attempt)), attempt.bead.step, h('span.muted', {}, `#${attempt.attempt}`)),
    h('div.clip', {}, result(attempt)),
    attempt.agent ?? NONE, elapsed(attempt), tokens(attempt.usage), cost(attempt.usage),
  ];
}

function result({ bead, attempt, ended, void: unused, failure_type: type, response, error }) {
  if (!ended) return 'Running';
  if (response) return [h('span.flag.failed', {}, `${type} → ${response}`), gist(error)];
  if (unused) return h('span.muted', {}, bead.state === 'cancelled' ? 'Cancelled' : 'Replaced by rework');
  if (type) return gist(error ?? type);
  return (attempt === bead.attempts && bead.output && gist(bead.output)) || h('span.muted', {}, 'Passed');
}
