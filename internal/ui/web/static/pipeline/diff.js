// All that a pipeline has changed so far.

import { getText } from '../api.js';
import { h } from '../dom.js';
import { count } from '../format.js';
import { icon } from '../icons.js';
import { empty } from '../parts.js';

// A diff has git read the whole worktree, so it is kept this long unless a step moves on.
const FRESH_MS = 5000;
// Files are drawn open until this many lines are, and no file with more than MOST_LINES.
const OPEN_LINES = 1500;
const MOST_LINES = 5000;

let kept = {};

// load returns the diff ready drawn, so that a redraw of the page passes over it.
export async function load(pipeline) {
  if (!pipeline.branch) return null;
  const standing = JSON.stringify([pipeline.id, pipeline.state, pipeline.beads.map((b) => [b.state, b.attempts])]);
  if (kept.standing !== standing || Date.now() - kept.time > FRESH_MS) {
    const text = await getText(`pipelines/${pipeline.id}/diff`);
    kept = { standing, time: Date.now(), text, drawn: text === kept.text ? kept.drawn : draw(parse(text)) };
  }
  return kept.drawn;
}

export function view(_, drawn) {
  return drawn ?? empty('skipped', 'No diff of its own',
    'This pipeline works in the project’s own folder, so its changes cannot be told from yours.', h('code.command', {}, 'git diff'));
}

function parse(text) {
  const files = [];
  let [before, after] = [0, 0];
  for (const line of text.split('\n').slice(0, -1)) {
    const file = files.at(-1);
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (line.startsWith('diff --git ')) {
      files.push({ path: line.replace(/^.* "?\w\/|"$/g, ''), notes: [], lines: [] });
    } else if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      file.lines.push({ kind: 'hunk', line });
    } else if (!file.lines.length) {
      file.notes.push(...(/^(new file|deleted|rename from .*|Binary|new mode .*)/.exec(line)?.slice(1) ?? []));
    } else {
      const kind = { '+': 'added', '-': 'removed', '\\': 'hunk' }[line[0]] ?? 'same';
      const [inBefore, inAfter] = ['removed', 'added'].map((own) => kind === own || kind === 'same');
      file.lines.push({ kind, line, before: inBefore && before++, after: inAfter && after++ });
    }
  }
  return files;
}

function draw(files) {
  if (!files.length) return empty('pending', 'No changes yet', 'What its steps write will be shown here, committed or not.');
  let room = OPEN_LINES;
  return h('div.diff', {},
    h('p.toolbar', {}, `${count(files.length, 'file')} changed`, tally(files.flatMap((file) => file.lines))),
    files.map((file) => {
      const open = file.lines.length <= room;
      if (open) room -= file.lines.length;
      return h('details', { key: file.path, open },
        h('summary', { 'data-item': true }, icon('open'), h('code', {}, file.path), file.notes.map((note) => h('span.tag', {}, note.toLowerCase())), tally(file.lines)),
        h('div.scroll', {}, h('div.lines', {}, file.lines.slice(0, MOST_LINES).map(({ kind, line, before, after }) =>
          h('div', { class: kind, 'data-before': before, 'data-after': after }, h('span', {}, line))))),
        file.lines.length > MOST_LINES && h('p.toolbar', {}, `${count(file.lines.length - MOST_LINES, 'more line')}; factory diff prints them all.`));
    }));
}

function tally(lines) {
  const of = (kind) => lines.filter((line) => line.kind === kind).length;
  return h('span.tally', {}, h('span.done', {}, `+${of('added')}`), h('span.failed', {}, `−${of('removed')}`));
}
