// The failure log, grouped by cause.

import { getJSON } from '../api.js';
import { meter } from '../chart.js';
import { h } from '../dom.js';
import { addUp, cost, count, gist, NONE, nameOf, plain, tokens } from '../format.js';
import { icon } from '../icons.js';
import { choices, empty, facts, heading, matches, paged, precedent, searchBox, table, when } from '../parts.js';
import { logLink } from '../route.js';
import { reload } from '../signals.js';

const RANGES = [['24h', '24 hours'], ['7d', '7 days'], [undefined, 'All']];
const ORDERS = [[undefined, 'Most frequent'], ['cost', 'Costliest']];
const MOST_ROWS = 10;

export const pace = 2000;

export const title = () => 'Failures';

// load reads the single failures only while a cause is open to show them.
export async function load({ params: { since } }) {
  const [causes, pipelines, failures] = await Promise.all([
    getJSON('failures/causes', { since }), getJSON('pipelines'), document.querySelector('.cause[open]') ? getJSON('failures', { since }) : [],
  ]);
  const byId = new Map(pipelines.map((p) => [p.id, p]));
  const words = (p) => (p ? [p.id, p.name, p.task, p.title, p.goal] : []);
  return {
    causes: causes.map((cause) => ({ ...cause, struck: cause.pipelines.flatMap((id) => words(byId.get(id))).join('\n') })),
    failures: Map.groupBy(failures.map((f) => ({ ...f, label: nameOf(byId.get(f.pipeline) ?? f) })), (f) => f.fingerprint),
  };
}

export function view({ causes, failures }, { params }) {
  const found = causes.filter((cause) => matches(params.q, cause.error, cause.failure_type, cause.fingerprint, ...cause.steps, cause.struck));
  const measure = params.sort === 'cost' ? (cause) => cause.usage.known_cost_usd ?? 0 : (cause) => cause.count;
  const most = Math.max(0, ...causes.map(measure)) || 1;
  found.sort((a, b) => measure(b) - measure(a));
  return [
    heading('Failures', summary(causes), causes.length > 0 && searchBox('Search errors, steps and pipelines', params.q),
      choices('Order', 'sort', ORDERS, params.sort), choices('Range', 'since', RANGES, params.since)),
    h('div.card.list', {},
      paged(found, params, (cause) => entry(cause, measure(cause) / most, failures.get(cause.fingerprint))),
      !causes.length && empty('done', 'No failures', 'Every failed attempt is logged here by its cause, those that were recovered from too.'),
      causes.length > 0 && !found.length && empty('search', 'Nothing matches')),
  ];
}

function summary(causes) {
  if (!causes.length) return 'Failed attempts, grouped by cause.';
  const spent = cost(addUp(causes.map((cause) => cause.usage)));
  const attempts = causes.reduce((sum, cause) => sum + cause.count, 0);
  return `${count(attempts, 'failed attempt')} with ${count(causes.length, 'cause')}${spent === NONE ? '' : ` · ${spent} spent`}`;
}

function entry(cause, share, failures) {
  return h('details.cause', { key: cause.fingerprint, ontoggle: reload },
    h('summary', { 'data-item': true },
      icon('open'),
      h('span.what', {},
        h('code.clip', {}, gist(cause.error)),
        h('span.muted.clip', {},
          cause.asks.length > 0 && h('span.flag.paused', {}, `${count(cause.asks.length, 'open Ask')}`),
          h('span.flag', {}, cause.failure_type), `${cause.steps.join(', ')} · ${count(cause.pipelines.length, 'pipeline')} · `, when(cause.last_seen))),
      meter(share),
      h('span.number', {}, h('strong', {}, `${cause.count}×`), h('span.muted', {}, cost(cause.usage)))),
    h('div.story', {},
      h('pre.quote', { tabindex: 0 }, plain(cause.error)),
      precedent('Dealt with', cause.resolution),
      facts([
        ['First seen', when(cause.first_seen)], ['Last seen', when(cause.last_seen)], ['Tokens', tokens(cause.usage)],
        ['Fingerprint', h('code', {}, cause.fingerprint)], ['Open Asks', cause.asks.length > 0 && h('a', { href: '#/asks' }, `Answer ${cause.asks.length}`)],
      ]),
      failures && latest(failures)));
}

function latest(failures) {
  return [
    table(['Pipeline', 'Step', 'Agent?', 'Response?', '#When'], failures.slice(-MOST_ROWS).reverse().map((f) => [
      h('a.wrap', { href: logLink(f.pipeline, f.step, f.attempt) }, f.label), [f.step, f.attempt && h('span.muted', {}, ` #${f.attempt}`)],
      f.agent ?? NONE, f.response, when(f.time),
    ])),
    failures.length > MOST_ROWS && h('p.muted', {}, `These are the last ${MOST_ROWS} of ${failures.length}. `, h('code', {}, 'factory failures'), ' lists them all.'),
  ];
}
