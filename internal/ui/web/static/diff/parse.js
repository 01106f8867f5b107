// Reads a diff as git prints it.

const ESCAPES = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };
const KINDS = { '+': 'added', '-': 'removed', '\\': 'hunk' };

// parseDiff returns files of { path, notes, lines }. A line has its kind, its text, and its numbers before and after.
export function parseDiff(text) {
  const files = [];
  let [before, after] = [0, 0];
  for (const line of text.split('\n').slice(0, -1)) {
    const file = files.at(-1);
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (line.startsWith('diff --git ')) {
      files.push({ path: pathOf(line.slice('diff --git '.length)), notes: [], lines: [] });
    } else if (file && hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      file.lines.push({ kind: 'hunk', line });
    } else if (file?.lines.length) {
      const kind = KINDS[line[0]] ?? 'same';
      const [inBefore, inAfter] = ['removed', 'added'].map((own) => kind === own || kind === 'same');
      file.lines.push({ kind, line, before: inBefore && before++, after: inAfter && after++ });
    } else if (file) {
      readHeader(file, line);
    }
  }
  return files;
}

// pathOf takes two names that differ only in their prefixes. Those of a file that has moved come in later lines.
function pathOf(names) {
  const middle = (names.length - 1) / 2;
  const [first, second] = [names.slice(0, middle), names.slice(middle + 1)].map(unquote);
  return first === second ? second : second.slice('b/'.length);
}

function readHeader(file, line) {
  const [, how, way, name] = /^(rename|copy) (from|to) (.*)/.exec(line) ?? [];
  if (way === 'to') file.path = unquote(name);
  else if (way) file.notes.push(`${how} from ${unquote(name)}`);
  else file.notes.push(...(/^(new file|deleted|Binary|new mode .*)/.exec(line)?.slice(1) ?? []).map((note) => note.toLowerCase()));
}

// unquote undoes git's quoting, which spells out each byte of an unusual letter.
function unquote(name) {
  if (!name.startsWith('"')) return name;
  const bytes = [...name.slice(1, -1).matchAll(/\\([0-7]{3})|\\(.)|(.)/gu)].flatMap(([, octal, escaped, letter]) =>
    (octal ? Number.parseInt(octal, 8) : ESCAPES[escaped] ?? [...new TextEncoder().encode(escaped ?? letter)]));
  return new TextDecoder().decode(Uint8Array.from(bytes));
}
