// The inbox: open Asks, oldest first, those with one cause together.

import { askCard } from '../ask.js';
import { h } from '../dom.js';
import { groupAsks } from '../drafts.js';
import { count } from '../format.js';
import { empty, heading, paged } from '../parts.js';

export const title = () => 'Asks';

// The app loads the Asks for every page.
export const load = async () => ({});

export function view(_, { params }, asks) {
  if (!asks.length) {
    return [heading('Asks', 'What waits for your answer.'), h('div.card', {},
      empty('done', 'Nothing needs you', 'A step that is stuck, has a question or needs approval will appear here.'))];
  }
  const groups = groupAsks(asks);
  return [
    heading('Asks', `${count(asks.length, 'Ask')} waiting, oldest first.${groups.length < asks.length ? ' To answer one of a group alone, open its pipeline.' : ''}`),
    paged(groups, params, askCard),
  ];
}
