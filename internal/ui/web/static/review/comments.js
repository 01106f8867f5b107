// Comments on a change's lines, which become one note. The browser keeps them until they are sent.

import { diffLine } from '../diff/view.js';
import { h } from '../dom.js';
import { noteField } from '../form.js';
import { redraw } from '../signals.js';

const keyOf = (id) => `ralph-review-${id}`;

// requestOf returns what has been written for a pipeline: a note on the whole, and comments of { path, number, line, text }.
export function requestOf(id) {
  return JSON.parse(localStorage.getItem(keyOf(id))) ?? { note: '', comments: [] };
}

export function keepRequest(id, changes) {
  localStorage.setItem(keyOf(id), JSON.stringify({ ...requestOf(id), ...changes }));
  redraw();
}

export function dropRequest(id) {
  localStorage.removeItem(keyOf(id));
}

export const written = (comments) => comments.filter((comment) => comment.text.trim());

// A comment knows its line's text too, so it never moves to another when the change does.
const isAt = (comment, place) => comment.path === place.path && comment.number === place.number && comment.line === place.line;

export function removeComment(id, place) {
  keepRequest(id, { comments: requestOf(id).comments.filter((comment) => !isAt(comment, place)) });
}

export function placeOf({ path, number, line }) {
  return `${path}, ${line.startsWith('-') ? 'removed line' : 'line'} ${number}`;
}

export function noteOf({ note, comments }) {
  const quoted = (comment) => `${placeOf(comment)}:\n> ${comment.line.slice(1, 300)}\n${comment.text.trim()}`;
  return [note.trim(), ...written(comments).map(quoted)].filter(Boolean).join('\n\n');
}

// opened is the place whose field is to take the focus.
let opened = null;

function open(id, place) {
  const comments = written(requestOf(id).comments);
  opened = place;
  keepRequest(id, { comments: comments.some((c) => isAt(c, place)) ? comments : [...comments, { ...place, text: '' }] });
}

// A line is described once, so that typing in a large change redraws only the comment.
const described = new WeakMap();

// commentable returns a way to draw a diff's lines, each with its button and its comment.
export function commentable(id, comments) {
  return (line, { path }) => {
    const place = { path, number: line.after || line.before, line: line.line };
    if (!described.has(line)) described.set(line, diffLine(line, line.kind !== 'hunk' && addButton(id, place, line.kind)));
    const comment = comments.find((c) => isAt(c, place));
    return [described.get(line), comment && field(id, comment)];
  };
}

function addButton(id, place, kind) {
  const label = `Comment on ${placeOf(place)}`;
  return h('button.add', { title: label, 'aria-label': label, tabindex: kind === 'same' ? -1 : null, onclick: () => open(id, place) });
}

function field(id, comment) {
  const change = (text) => keepRequest(id, { comments: requestOf(id).comments.map((c) => (isAt(c, comment) ? { ...c, text } : c)) });
  const focus = (element) => {
    if (!opened || !isAt(comment, opened)) return;
    opened = null;
    element.focus();
  };
  return h('div.comment', { key: `${comment.number} ${comment.line}` },
    noteField('What should change here?', comment.text, change, { after: focus }),
    h('button', { onclick: () => removeComment(id, comment) }, 'Remove'));
}
