// What agents have used and cost: over time, by agent and by step.

import { getJSON } from '../api.js';
import { meter, stackedColumns } from '../chart.js';
import { h } from '../dom.js';
import { addUp, cost, exactDollars, NONE, short, tokenCount, tokens } from '../format.js';
import { choices, empty, facts, heading, paged, table } from '../parts.js';

const RANGES = [
  { name: '24h', label: '24 hours', columns: 24, hourly: true },
  { name: '7d', label: '7 days', columns: 7 },
  { name: '30d', label: '30 days', columns: 30 },
];
const MOST_SERIES = 6;

const HOUR_MS = 3600000;
const hourLabel = new Intl.DateTimeFormat(undefined, { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
const dayLabel = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

export const pace = 5000;

export const title = () => 'Usage';

// A range reaches back from now, as that of factory report does, so its first column is only a part of one.
export async function load({ params }) {
  const range = RANGES.find(({ name }) => name === params.range) ?? RANGES[0];
  const since = range.name;
  const [hours, steps] = await Promise.all([getJSON('usage/hourly', { since, minutes: 15 }), getJSON('usage', { since })]);
  return { range, starts: startsOf(range), hours, steps };
}

// startsOf returns when each column begins: on local hours, or at local midnights.
function startsOf({ columns, hourly }) {
  const now = new Date();
  const thisHour = new Date(now).setMinutes(0, 0, 0);
  return Array.from({ length: columns + 1 }, (_, i) => columns - i).map((back) => (hourly
    ? new Date(thisHour - back * HOUR_MS)
    : new Date(now.getFullYear(), now.getMonth(), now.getDate() - back)));
}

export function view({ range, starts, hours, steps }, { params }) {
  const top = heading('Usage', 'What attempts reported when they ended.', choices('Range', 'range', RANGES.map(({ name, label }) => [name, label]), range.name));
  if (!hours.length) {
    return [top, h('div.card', {}, empty('usage', `No usage in the last ${range.label}`, 'Tokens and cost appear here once an agent reports them.'))];
  }
  const total = addUp(hours.map((hour) => hour.usage));
  const chart = (name, measure, axis) => {
    const series = seriesOf(hours, measure);
    const byColumn = [...series.values()].map((own) => Map.groupBy(own, (hour) => columnOf(hour, starts)));
    return h('section.card', {}, stackedColumns({
      ...axis, title: `${name} by ${range.hourly ? 'hour' : 'day'}`, series: [...series.keys()],
      columns: starts.map((start, i) => ({
        label: (range.hourly ? hourLabel : dayLabel).format(start),
        values: byColumn.map((own) => measure(addUp((own.get(i) ?? []).map((hour) => hour.usage)))),
      })),
    }));
  };
  return [
    top,
    h('div.card.totals', {}, facts([
      ['Cost', cost(total)], ['Input tokens', short(total.input_tokens)], ['Output tokens', short(total.output_tokens)],
      ['Input from cache', total.input_tokens ? `${Math.round((100 * total.cached_tokens) / total.input_tokens)}%` : NONE],
    ])),
    total.cost_usd == null && h('p.muted', {}, 'Some calls have no known price, so the cost leaves them out.'),
    h('div.pair', {}, total.known_cost_usd != null && chart('Cost', costOf, { format: exactDollars, least: 0.0001 }),
      chart('Tokens', tokenCount, { format: short, least: 1 })),
    stepTable(steps, params),
  ];
}

const costOf = (usage) => usage.known_cost_usd ?? 0;

function columnOf({ hour }, starts) {
  return Math.max(0, starts.findLastIndex((start) => start <= Date.parse(hour)));
}

// seriesOf groups the hours by agent, and puts together the agents that are least by what is charted.
function seriesOf(hours, measure) {
  const byAgent = [...Map.groupBy(hours, (hour) => hour.agent ?? 'scripts')];
  const weight = ([, own]) => measure(addUp(own.map((hour) => hour.usage)));
  const rest = byAgent.length > MOST_SERIES ? byAgent.sort((a, b) => weight(b) - weight(a)).splice(MOST_SERIES - 1) : [];
  byAgent.sort(([a], [b]) => a.localeCompare(b));
  return new Map(rest.length ? [...byAgent, [`${rest.length} others`, rest.flatMap(([, own]) => own)]] : byAgent);
}

function stepTable(steps, params) {
  const measure = steps.some((s) => costOf(s.usage)) ? costOf : tokenCount;
  const sorted = steps.toSorted((a, b) => measure(b.usage) - measure(a.usage));
  const [rows, more] = paged(sorted, params, (s) => [
    h('div.wrap', {}, h('span.muted', {}, `${s.name} / `), h('strong', {}, s.step)), meter(measure(s.usage) / measure(sorted[0].usage)),
    s.runs, s.attempts, tokens(s.usage), cost(s.usage),
  ]);
  return h('section.card', { key: 'steps' }, h('h2.caption', {}, 'By step'), table(['Step', 'Share?', '#Runs?', '#Attempts?', '#Tokens', '#Cost'], rows), more);
}
