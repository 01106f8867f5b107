// Draws a diff's files.

import { h } from '../dom.js';
import { count } from '../format.js';
import { icon } from '../icons.js';

// Files are drawn open until this many lines are, and no file with more than MOST_LINES.
const OPEN_LINES = 1500;
const MOST_LINES = 5000;

export function diffLine({ kind, line, before, after }, ...controls) {
  return h('div.line', { class: kind, 'data-before': before, 'data-after': after }, controls, h('span', {}, line));
}

// diffView may be given its own way to draw a line of a file.
export function diffView(files, drawLine = (line) => diffLine(line)) {
  let room = OPEN_LINES;
  return h('div.diff', {},
    h('p.toolbar', {}, `${count(files.length, 'file')} changed`, tally(files.flatMap((file) => file.lines))),
    files.map((file) => {
      const open = file.lines.length <= room;
      if (open) room -= file.lines.length;
      return h('details', { key: file.path, open },
        h('summary', { 'data-item': true }, icon('open'), h('code', {}, file.path), file.notes.map((note) => h('span.tag', {}, note)), tally(file.lines)),
        h('div.lines', {}, file.lines.slice(0, MOST_LINES).map((line) => drawLine(line, file))),
        file.lines.length > MOST_LINES && h('p.toolbar', {}, `${count(file.lines.length - MOST_LINES, 'more line')}; factory diff prints them all.`));
    }));
}

function tally(lines) {
  const of = (kind) => lines.filter((line) => line.kind === kind).length;
  return h('span.tally', {}, h('span.done', {}, `+${of('added')}`), h('span.failed', {}, `−${of('removed')}`));
}
