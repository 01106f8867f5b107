// All pipelines, those that need the operator first.

import { getJSON } from '../api.js';
import { h } from '../dom.js';
import { addUp, aimOf, awaited, capital, cost, count, cycles, elapsed, gist, NONE } from '../format.js';
import { icon } from '../icons.js';
import { empty, heading, mark, matches, paged, searchBox, when } from '../parts.js';
import { verdict } from '../pipeline/proof.js';
import { isOpen, landingFlag } from '../review/landing.js';
import { linkWith, pipelineLink } from '../route.js';

const TILES = ['running', 'paused', 'interrupted', 'completed', 'aborted'];
const FINISHED = new Set(['done', 'skipped']);
const MOST_SEGMENTS = 16;

const startButton = h('a.button.primary', { href: '#/start' }, 'Start a workflow');

export const title = () => 'Pipelines';

export const load = () => getJSON('pipelines');

export function view(pipelines, { params }, asks) {
  if (!pipelines.length) {
    return [heading('Pipelines', 'Every run of a workflow, as it happens.', startButton), h('div.card', {}, empty('pipelines', 'No pipelines yet',
      'Start one here or in a terminal, and it will appear at once.', h('code.command', {}, 'factory run WORKFLOW')))];
  }
  const askOf = new Map(asks.toReversed().map((ask) => [ask.pipeline, ask]));
  const rank = (p) => (askOf.has(p.id) ? 0 : p.ended ? 2 : 1);
  const found = pipelines
    .filter((p) => (!params.state || p.state === params.state) && matches(params.q, p.name, p.id, p.task, p.title, p.goal))
    .reverse().sort((a, b) => rank(a) - rank(b));
  const ready = pipelines.filter(isOpen).length;
  const spent = cost(addUp(pipelines.map((p) => p.usage)));
  return [
    heading('Pipelines', `${count(pipelines.length, 'pipeline')}${spent === NONE ? '' : ` · ${spent} spent`}`, searchBox('Search titles, goals and ids', params.q), startButton),
    ready > 0 && h('a.banner', { href: '#/review' }, `${count(ready, 'pipeline')} ready for your review`, icon('open')),
    tiles(pipelines, params.state),
    h('div.card.list', {},
      found.length > 0 && h('div.row.columns', { 'aria-hidden': 'true' },
        h('span.name', {}, 'Pipeline'), h('span.now', {}, 'Now'), h('span.progress', {}, 'Steps'),
        h('span.cost', {}, 'Cost'), h('span.took', {}, 'Time'), h('span.began', {}, 'Started')),
      paged(found, params, (p) => row(p, askOf.get(p.id))),
      !found.length && empty('search', 'Nothing matches', h('a', { href: '#/pipelines' }, 'Show all pipelines'))),
  ];
}

function tiles(pipelines, chosen) {
  const tile = (state, n) => h('a.tile', {
    key: state ?? 'all', class: state, href: linkWith({ state, show: null }), 'aria-current': state === chosen && 'true',
  }, h('span', {}, capital(state ?? 'all')), h('strong', { class: !n && 'muted' }, n));
  return h('div.tiles', { role: 'group', 'aria-label': 'Filter by state' },
    tile(undefined, pipelines.length), TILES.map((state) => tile(state, pipelines.filter((p) => p.state === state).length)));
}

function row(p, ask) {
  return h('a.row', { key: p.id, href: pipelineLink(p.id), 'data-item': true, 'data-state': p.state },
    mark(p.state),
    h('span.name', { title: `${p.name} ${p.id}` }, p.task && h('span.tag', {}, p.task), h('strong', {}, aimOf(p) ?? p.name),
      h('span.muted.wide-only', {}, aimOf(p) ? p.name : h('code', {}, p.id.slice(0, 6)))),
    h('span.now', {}, now(p, ask)),
    progress(p.beads),
    h('span.cost', {}, cost(p.usage)),
    h('span.took', {}, elapsed(p)),
    h('span.began', {}, when(p.started)));
}

// now says in a few words what the pipeline is doing or waiting for.
function now(p, ask) {
  const steps = (state) => p.beads.filter((b) => b.state === state).map((b) => b.step).join(', ');
  if (ask) return [h('span.flag.paused', {}, ask.kind === 'failure' ? 'Needs you' : capital(ask.kind)), `${ask.step}: ${gist(ask.question ?? ask.error)}`];
  if (p.stalled) return [h('span.flag.waiting', {}, 'No worker'), p.stalled];
  if (p.awaits) return awaited(p);
  if (p.state === 'aborted' && steps('failed')) return `Aborted at ${steps('failed')}`;
  if (p.state !== 'running') return [verdict(p.proof), landingFlag(p) || capital(p.state)];
  if (steps('running')) return [h('span.strong', {}, steps('running')), ' ', cycles(p.beads.find((b) => b.state === 'running'))];
  return steps('waiting') ? `Waiting at ${steps('waiting')}` : 'Queued';
}

// progress has a segment for each step or, if they are many, for each state. It counts as factory status does.
function progress(beads) {
  const segments = [...Map.groupBy(beads, (b) => (beads.length > MOST_SEGMENTS ? b.state : b.step)).values()];
  return h('span.progress', {},
    h('span.segments', { 'aria-hidden': 'true' }, segments.map((same) =>
      h('i', { class: same[0].state, style: { 'flex-grow': same.length }, title: `${same.map((b) => b.step).join(', ')}: ${same[0].state}` }))),
    h('span.ratio', {}, `${beads.filter((b) => FINISHED.has(b.state)).length}/${beads.length}`));
}
