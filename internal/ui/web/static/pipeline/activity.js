// What one attempt said and did, in the same form for every agent.

import { getJSON } from '../api.js';
import { h } from '../dom.js';
import { plain, short } from '../format.js';
import { attemptPickers, chooseAttempt, nothingLogged } from './attempt.js';
import { growing } from './scroll.js';

export async function load(pipeline, params) {
  const chosen = chooseAttempt(pipeline, params);
  const { step, attempt } = chosen;
  return { ...chosen, outputs: attempt === 0 ? [] : await getJSON(`pipelines/${pipeline.id}/output`, { step, attempt }) };
}

export function view(pipeline, loaded) {
  const { step, attempt, outputs } = loaded;
  return [
    h('div.toolbar', {}, attemptPickers(pipeline, loaded)),
    outputs.length
      ? growing('div.activity', { key: `activity ${step} ${attempt}`, role: 'group', 'aria-label': 'Activity' }, outputs.map(entry))
      : nothingLogged(pipeline, loaded),
  ];
}

function entry({ kind, text, tool, failed, partial, omitted }) {
  return h('div', { class: [kind, failed && 'error', partial && 'printed'].filter(Boolean).join(' ') },
    omitted > 0 && h('small.muted', {}, `${short(omitted)} bytes are left out here. The log has them.`),
    h('p', {}, kind === 'tool_call' ? [h('span.flag.running', {}, tool), argumentsOf(text)] : plain(text).trimEnd()));
}

// argumentsOf spares the reader a call's JSON, where its arguments are an object.
function argumentsOf(text) {
  try {
    const given = Object.entries(text.startsWith('{') ? JSON.parse(text) : { text });
    const shown = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
    return given.length === 1 ? shown(given[0][1]) : given.map(([name, value]) => `${name}: ${shown(value)}`).join('\n');
  } catch {
    return text; // It has been cut short.
  }
}
