// Charts, made of plain boxes so that they fit any width.

import { h } from './dom.js';

const TICKS = 4;
const LABELS = 7;

// stackedColumns draws columns of { label, values }, with a value for each of the named series.
// Least is the smallest step of the axis.
export function stackedColumns({ title, series, columns, format, least }) {
  const totals = columns.map((column) => column.values.reduce((sum, value) => sum + value, 0));
  const step = Math.ceil(roundUp(Math.max(least, Math.max(...totals) / TICKS)) / least - 1e-9) * least;
  const every = Math.ceil(columns.length / LABELS);
  return h('figure.chart', {},
    h('figcaption', {}, h('h2', {}, title), h('span.legend', {}, series.map((name, i) => h('span', { class: `series-${i}` }, name)))),
    h('div.plot', {},
      h('div.ticks', { 'aria-hidden': 'true' }, Array.from({ length: TICKS + 1 }, (_, i) => h('span', {}, format(step * (TICKS - i))))),
      h('div.bars', {}, columns.map(({ label, values }, at) => {
        const told = [`${label}: ${format(totals[at])}`, ...values.flatMap((value, i) => (value ? `${series[i]} ${format(value)}` : []))].join('\n');
        return h('div.column', { role: 'img', title: told, 'aria-label': told },
          values.map((value, i) => value > 0 && h('i', { class: `series-${i}`, style: { height: `${(100 * value) / (step * TICKS)}%` } })),
          (columns.length - 1 - at) % every === Math.floor(every / 2) && h('small', {}, label));
      }))));
}

// roundUp returns the next number that makes a good step for an axis.
function roundUp(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * [1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10].find((factor) => factor * power >= n);
}

// meter draws a share from 0 to 1.
export function meter(share) {
  return h('span.meter', { 'aria-hidden': 'true' }, h('i', { style: { width: `${100 * share}%` } }));
}
