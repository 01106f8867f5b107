// What all forms that act have in common. A form is a plain object with what has been typed, and busy and error.

import { h } from './dom.js';
import { redraw, reload } from './signals.js';

const SLOW_MS = 8000;

export function update(form, changes) {
  Object.assign(form, changes);
  redraw();
}

// single drops the second half of a double click, which would land on whatever has taken the button's place.
export function single(act) {
  return (event) => event.detail > 1 || act();
}

// focusAtFirst is for an element's after.
export function focusAtFirst(element, { fresh }) {
  if (fresh) element.focus();
}

// attempt does one thing at a time for a form, and keeps what went wrong.
export async function attempt(form, work) {
  if (form.busy) return;
  update(form, { busy: Date.now(), error: null });
  try {
    await work();
  } catch (error) {
    form.error = error.message;
  }
  update(form, { busy: null });
  reload();
}

// trouble tells of a form's refusal, or of a request that is slow.
export function trouble(form) {
  if (form.error) return h('p.notice', { role: 'alert' }, form.error);
  return form.busy && Date.now() - form.busy > SLOW_MS
    ? h('p.precedent', { role: 'status' }, 'The factory has not answered yet. It may be running checks, or be stuck; what you sent may still take effect.')
    : null;
}

// noteField edits one of a form's texts. Change is called with the new text.
export function noteField(label, value, change, props) {
  return h('textarea', { rows: 1, placeholder: label, 'aria-label': label, value, oninput: (event) => change(event.target.value), ...props });
}
