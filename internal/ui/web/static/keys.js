// Shortcuts. All else is links, buttons and fields, which Tab reaches. No shortcut changes anything.

import { h } from './dom.js';

const SECTIONS = { p: 'pipelines', a: 'asks', r: 'review', f: 'failures', u: 'usage' };

// Keys that come this soon after typing are meant for a field that has gone.
const TYPING_MS = 1500;

const HELP = [
  [['g', 'p'], 'Pipelines'], [['g', 'a'], 'Asks'], [['g', 'r'], 'Review'], [['g', 'f'], 'Failures'], [['g', 'u'], 'Usage'],
  [['n'], 'Start a workflow'], [['j'], 'Next item'], [['k'], 'Previous item'], [['/'], 'Search'], [['Esc'], 'Leave a field'], [['?'], 'This list'],
];

export function listenForKeys() {
  let previous;
  let typed = { field: document.body, time: 0 };
  addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches('input, textarea, select')) {
      if (event.key === 'Escape') leaveField(event);
      typed = { field: event.target, time: event.timeStamp };
      return;
    }
    if (!typed.field.isConnected && event.target === document.body && event.timeStamp - typed.time < TYPING_MS) {
      typed.time = event.timeStamp;
      return;
    }
    const action = actionFor(previous, event.key);
    previous = event.key;
    if (action) {
      event.preventDefault();
      action();
    }
  });
}

function leaveField(event) {
  event.preventDefault(); // A search field would lose its text, and not say so.
  event.target.closest('[data-item], main').focus({ preventScroll: true });
}

function actionFor(previous, key) {
  if (previous === 'g' && SECTIONS[key]) return () => location.assign(`#/${SECTIONS[key]}`);
  return { n: () => location.assign('#/start'), j: () => move(1), k: () => move(-1), '/': () => document.querySelector('[type=search]')?.focus(), '?': showKeyHelp }[key];
}

function move(by) {
  const items = [...document.querySelectorAll('[data-item]')];
  items[Math.max(0, items.indexOf(document.activeElement.closest('[data-item]')) + by)]?.focus();
}

export function showKeyHelp() {
  document.querySelector('dialog')?.showModal();
}

export function keyHelp() {
  return h('dialog.card', { 'aria-label': 'Keys' },
    h('h2', {}, 'Keys'),
    h('dl', {}, HELP.map(([keys, does]) => [h('dt', {}, keys.map((key) => h('kbd', {}, key))), h('dd', {}, does)])),
    h('button', { onclick: (event) => event.target.closest('dialog').close() }, 'Close'));
}
