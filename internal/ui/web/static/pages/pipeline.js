// One pipeline: its Asks, its graph, and a tab for its timeline, activity, logs or diff.
//
// A tab is a module with view(pipeline, loaded, params), and maybe load(pipeline, params).

import { getJSON } from '../api.js';
import { askCard } from '../ask.js';
import { h } from '../dom.js';
import { cost, cycles, elapsed, tokens } from '../format.js';
import { badge, facts, when } from '../parts.js';
import * as activity from '../pipeline/activity.js';
import * as diff from '../pipeline/diff.js';
import { graph } from '../pipeline/graph.js';
import * as logs from '../pipeline/logs.js';
import { proofCard } from '../pipeline/proof.js';
import * as timeline from '../pipeline/timeline.js';
import { linkWith } from '../route.js';

const TABS = [
  { name: 'timeline', label: 'Timeline', ...timeline },
  { name: 'activity', label: 'Activity', ...activity },
  { name: 'logs', label: 'Logs', ...logs },
  { name: 'diff', label: 'Diff', ...diff },
];

const tabOf = (params) => TABS.find((tab) => tab.name === params.tab) ?? TABS[0];

export const title = ({ pipeline }) => pipeline.name;

// A running step prints and writes with no event.
export const changing = ({ pipeline, tab }) => Boolean(tab.load) && pipeline.beads.some((b) => b.state === 'running');

export async function load({ id, params }) {
  const pipeline = await getJSON(`pipelines/${id}`);
  const tab = tabOf(params);
  return { pipeline, tab, loaded: await tab.load?.(pipeline, params) };
}

export function view({ pipeline: p, tab, loaded }, { params }, asks) {
  return [
    h('header.heading', {}, h('div', {},
      h('p.crumbs', {}, h('a', { href: '#/pipelines' }, 'Pipelines'), ' / ', h('code', {}, p.id)),
      h('div.titled', {}, h('h1', {}, p.name), badge(p.state)),
      p.task && h('p.muted', {}, h('span.tag', {}, p.task), ' ', p.title))),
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
    asks.filter((ask) => ask.pipeline === p.id).map((ask) => askCard([ask])),
    proofCard(p.proof),
    h('section.card', { key: 'graph', 'aria-label': 'Steps' }, graph(p, tab.name === 'logs' && loaded.step)),
    h('section.card', { key: 'tabs' },
      h('div.tabs', { role: 'group', 'aria-label': 'Views' }, TABS.map(({ name, label }) =>
        h('a', { href: linkWith({ tab: name }), 'aria-current': name === tabOf(params).name && 'true' }, label))),
      h('div', { key: tab.name }, tab.view(p, loaded, params))),
  ];
}

// The address is what a command printed, so it is a link only if it is a web page's.
function pullRequest(url) {
  return /^https?:\/\//.test(url) ? h('a', { href: url, target: '_blank', rel: 'noreferrer' }, url.replace(/^.*\/(\d+)$/, '#$1')) : url;
}
