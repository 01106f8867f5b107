// What the steps have lately said and done, in the same form for every agent.

import { getJSON } from '../api.js';
import { h } from '../dom.js';
import { clock, plain, timeOfDay } from '../format.js';
import { empty } from '../parts.js';
import { stayAtEnd } from './scroll.js';

export const load = (pipeline) => getJSON(`pipelines/${pipeline.id}/output`);

export function view(_, outputs) {
  if (!outputs.length) return empty('pending', 'Nothing heard lately', 'What agents say and which tools they call is shown here as it happens. The logs keep all of it.');
  return h('div.activity', { tabindex: 0, role: 'group', 'aria-label': 'Activity', ...stayAtEnd }, outputs.map((output, i) =>
    h('div', { key: `${output.time} ${output.step}`, class: `${output.kind}${output.failed ? ' error' : ''}${output.partial ? ' printed' : ''}` },
      h('time.wide-only', { datetime: output.time, title: clock(output.time) }, timeOfDay(output.time)),
      h('span.clip', {}, output.step !== outputs[i - 1]?.step && output.step),
      h('p', {}, output.kind === 'tool_call' && h('span.flag.running', {}, output.tool), plain(output.text).trimEnd(), output.omitted > 0 && ' …'))));
}
