// Small pieces that several pages use.

import { h } from './dom.js';
import { ago, capital, clock } from './format.js';
import { icon } from './icons.js';
import { change, linkWith, pipelineLink } from './route.js';

export function heading(title, note, ...tools) {
  return h('header.heading', {}, h('div', {}, h('h1', {}, title), h('p.muted', {}, note)), h('div.tools', {}, tools));
}

export function badge(state, label = capital(state)) {
  return h('span.badge', { class: state }, icon(state), label);
}

export function mark(state) {
  return h('span.mark', { class: state, role: 'img', 'aria-label': state, title: capital(state) }, icon(state));
}

export function when(time) {
  return h('time', { datetime: time, title: clock(time) }, ago(time));
}

export function empty(symbol, title, ...explanation) {
  return h('div.empty', {}, icon(symbol), h('h2', {}, title), explanation.map((part) => h('p', {}, part)));
}

// choices are links that each set one parameter of the route. Options are [value, label].
export function choices(label, name, options, chosen) {
  return h('div.choices', { role: 'group', 'aria-label': label }, options.map(([value, text]) =>
    h('a', { href: linkWith({ [name]: value }), 'aria-current': value === chosen && 'true' }, text)));
}

export function searchBox(label, value) {
  return h('label.search', {}, icon('search'), h('input', {
    type: 'search', placeholder: label, 'aria-label': label, value,
    oninput: (event) => change({ q: event.target.value, show: null }),
  }));
}

export function picker(label, values, chosen, choose, nameOf = String) {
  return h('label.picker', { key: label }, label, h('select', { onchange: (event) => choose(event.target.value) },
    values.map((value) => h('option', { key: value, value, selected: value === chosen }, nameOf(value)))));
}

// matches reports whether each word of a search is in one of the texts.
export function matches(search, ...texts) {
  const all = texts.join('\n').toLowerCase();
  return (search ?? '').toLowerCase().split(/\s+/).every((word) => all.includes(word));
}

const PAGE = 50;

// paged draws as many items as the route asks for, and a button for more.
export function paged(items, params, draw) {
  const shown = Number(params.show) || PAGE;
  return [
    items.slice(0, shown).map((item) => draw(item)),
    items.length > shown && h('button.more', { onclick: () => change({ show: shown + 4 * PAGE }) }, `Show more (${items.length - shown} left)`),
  ];
}

// table right-aligns the columns whose headings start with #, and a phone leaves out those that end with ?.
export function table(headings, rows) {
  const classOf = (i) => [headings[i].startsWith('#') && 'number', headings[i].endsWith('?') && 'wide-only'].filter(Boolean).join(' ');
  return h('div.scroll', {}, h('table', {},
    h('thead', {}, h('tr', {}, headings.map((text, i) => h('th', { class: classOf(i), scope: 'col' }, text.replace(/^#|\?$/g, ''))))),
    h('tbody', {}, rows.map((cells) => h('tr', {}, cells.map((cell, i) => h('td', { class: classOf(i) }, cell)))))));
}

// facts are [label, value] pairs. One with no value is left out.
export function facts(pairs) {
  return h('dl.facts', {}, pairs.filter(([, value]) => value).map(([label, value]) => h('div', {}, h('dt', {}, label), h('dd', {}, value))));
}

// precedent says how a failure was dealt with, if it was.
export function precedent(label, resolution) {
  if (!resolution) return null;
  const { action, agent, note, response, worked, pipeline, name, time } = resolution;
  return h('p.precedent', {}, h('strong', {}, `${label}: `),
    `${action ?? response}${agent ? ` to ${agent}` : ''}${note ? ` with the note “${note}”` : ''}${worked ? ' worked' : ' was tried'} in `,
    h('a', { href: pipelineLink(pipeline) }, name), ', ', when(time), '.');
}
