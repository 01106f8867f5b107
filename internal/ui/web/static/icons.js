// Line icons on a grid of 16. Each state has a shape of its own, so none is told by colour alone.

import { h } from './dom.js';

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5z';
const TICK = `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`;
const CROSS = `${RING}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`;

const PATHS = {
  pending: RING,
  running: 'M8 1.75a6.25 6.25 0 1 1-6.25 6.25M8 6.6a1.4 1.4 0 1 0 0 2.8a1.4 1.4 0 1 0 0-2.8z',
  waiting: `${RING}M8 4.8V8l2.1 1.4`,
  paused: `${RING}M6.4 5.8v4.4M9.6 5.8v4.4`,
  interrupted: `${RING}M5.4 8h5.2`,
  done: TICK,
  completed: TICK,
  failed: CROSS,
  aborted: CROSS,
  skipped: `${RING}M7 5.6L9.4 8 7 10.4`,
  cancelled: `${RING}M3.7 12.3l8.6-8.6`,
  pipelines: 'M1.75 2.75h4v4h-4zM10.25 9.25h4v4h-4zM5.75 4.75h4.5a2 2 0 0 1 2 2v2.5',
  asks: 'M1.75 9l1.9-5.75h8.7L14.25 9v3.75H1.75zM1.75 9H5.5l.9 1.5h3.2l.9-1.5h3.75',
  review: 'M3.75 1.75h6l2.5 2.5v10h-8.5zM8 4.9v3.6M6.2 6.7h3.6M6.2 11.2h3.6',
  failures: 'M8 2.25l6.25 11H1.75zM8 6.6v2.8M8 11.3v.1',
  usage: 'M3 13.25V9M8 13.25V2.75M13 13.25V6.25',
  search: 'M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 1 0 0-9.5zM10.5 10.5l3.25 3.25',
  keys: 'M1.25 3.75h13.5v8.5H1.25zM4.2 6.6h.1M8 6.6h.1M11.7 6.6h.1M5.2 9.6h5.6',
  dark: 'M13.5 9.6A5.9 5.9 0 0 1 6.4 2.5a5.9 5.9 0 1 0 7.1 7.1z',
  light: 'M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 1 0 0-5.5zM8 1.25v1.3M8 13.45v1.3M1.25 8h1.3M13.45 8h1.3M3.2 3.2l.9.9M11.9 11.9l.9.9M3.2 12.8l.9-.9M11.9 4.1l.9-.9',
  open: 'M6 3.5L10.5 8 6 12.5',
};

export function icon(name) {
  return h('svg.icon', { viewBox: '0 0 16 16', 'aria-hidden': 'true', 'data-icon': name }, h('path', { d: PATHS[name] ?? RING }));
}
