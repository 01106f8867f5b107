// One pipeline: its Asks, its graph, and a tab for its timeline, activity, logs or diff.
//
// A tab is a module with view(pipeline, loaded, params), and maybe load(pipeline, params).

import { getJSON } from '../api.js';
import { askCard } from '../ask.js';
import { h } from '../dom.js';
import { aimOf, capital, cost, cycles, elapsed, nameOf, plain, tokens } from '../format.js';
import { badge, empty, facts, when } from '../parts.js';
import * as activity from '../pipeline/activity.js';
import { controls, controlsPrompt } from '../pipeline/controls.js';
import * as diff from '../pipeline/diff.js';
import { graph } from '../pipeline/graph.js';
import * as logs from '../pipeline/logs.js';
import { proofCard } from '../pipeline/proof.js';
import * as timeline from '../pipeline/timeline.js';
import { landingFlag } from '../review/landing.js';
import { linkWith, logLink } from '../route.js';

const TABS = [
  { name: 'timeline', label: 'Timeline', ...timeline },
  { name: 'activity', label: 'Activity', ...activity },
  { name: 'logs', label: 'Logs', ...logs },
  { name: 'diff', label: 'Diff', ...diff },
];

const tabOf = (params) => TABS.find((tab) => tab.name === params.tab) ?? TABS[0];

export const title = ({ pipeline }) => nameOf(pipeline);

// A running step prints and writes with no event.
export const changing = ({ pipeline, tab }) => Boolean(tab.load) && pipeline.beads.some((b) => b.state === 'running');

export async function load({ id, params }) {
  const pipeline = await getJSON(`pipelines/${id}`);
  const tab = tabOf(params);
  const [{ value: loaded, reason: error }] = await Promise.allSettled([tab.load?.(pipeline, params)]);
  return { pipeline, tab, loaded, error };
}

export function view({ pipeline: p, tab, loaded, error }, { params }, allAsks) {
  const asks = allAsks.filter((ask) => ask.pipeline === p.id);
  return [
    h('header.heading', {}, h('div', {},
      h('p.crumbs', {}, h('a', { href: '#/pipelines' }, 'Pipelines'), ' / ', h('code', {}, p.id)),
      h('div.titled', {}, h('h1', {}, aimOf(p) ?? p.name), badge(p.state), landingFlag(p)),
      aimOf(p) && h('p.muted', {}, p.task && h('span.tag', {}, p.task), ' ', p.name)), controls(p)),
    controlsPrompt(p),
    facts([
      ['Started', when(p.started)],
      ['Time', elapsed(p)],
      ['Attempts', String(p.beads.reduce((sum, b) => sum + b.attempts, 0))],
      ['Rework', cycles(p)],
      ['Tokens', tokens(p.usage)],
      ['Cost', cost(p.usage)],
      ['Branch', p.branch && h('code', {}, p.branch)],
      ['Pull request', pullRequest(p.pr)],
    ]),
    p.stalled && h('p.notice', {}, `Waiting at ${p.stalled}`),
    inputs(p),
    reasons(p, asks),
    asks.map((ask) => askCard([ask])),
    proofCard(p.proof),
    h('section.card', { key: 'graph', 'aria-label': 'Steps' }, graph(p, tab.name === 'logs' && loaded?.step)),
    h('section.card', { key: 'tabs', after: (section) => reveal(section, p, tab, params) },
      h('div.tabs', { role: 'group', 'aria-label': 'Views' }, TABS.map(({ name, label }) =>
        h('a', { href: linkWith({ tab: name }), 'aria-current': name === tabOf(params).name && 'true' }, label))),
      h('div', { key: tab.name }, error ? empty('aborted', 'This tab cannot be shown', error.message) : tab.view(p, loaded, params))),
  ];
}

let revealed;

// reveal scrolls to the tabs when a link has led to one of them, once that is drawn.
function reveal(section, p, tab, params) {
  const target = [p.id, params.tab, params.step].join(' ');
  if (tab !== tabOf(params) || revealed?.section === section && revealed.target === target) return;
  revealed = { section, target };
  if (params.tab && section.getBoundingClientRect().top > innerHeight / 2) section.scrollIntoView();
}

function inputs(p) {
  const given = Object.entries(p.inputs).filter(([, value]) => value);
  return given.length > 0 && h('dl.card.inputs', { key: 'inputs', 'aria-label': 'Inputs' }, given.map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]));
}

// reasons tells in full what has gone wrong or is waited for, unless an Ask does.
function reasons(p, asks) {
  const troubled = p.beads.filter((b) => b.trouble && b.state !== 'running' && !asks.some((ask) => ask.step === b.step));
  const explained = p.why && !asks.length && !p.beads.some((b) => b.state === 'running');
  return (explained || troubled.length > 0) && h('section.card.reasons', { key: 'reasons', 'aria-label': 'Why' },
    explained && h('p.question', {}, capital(plain(p.why))),
    troubled.map((b) => [
      h('p.titled', {}, badge(b.state), h('strong', {}, b.step), b.attempts > 0 && h('span.aside', {}, h('a', { href: logLink(p.id, b.step) }, 'Log'))),
      h('pre.quote', { tabindex: 0 }, plain(b.trouble)),
    ]));
}

// The address is what a command printed, so it is a link only if it is a web page's.
function pullRequest(url) {
  return /^https?:\/\//.test(url) ? h('a', { href: url, target: '_blank', rel: 'noreferrer' }, url.replace(/^.*\/(\d+)$/, '#$1')) : url;
}
