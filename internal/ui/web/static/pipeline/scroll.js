// A box that follows its content's end, and stands still while the user reads it.

import { h } from '../dom.js';

// shown is the one such box on the page, with what it was last drawn from.
let shown = {};

function isBeingRead({ box, scrolledBack }) {
  const selection = getSelection();
  return scrolledBack || (!selection.isCollapsed && selection.containsNode(box, true));
}

// growing draws the box. New content waits while it is scrolled back or has text selected.
export function growing(name, props, content) {
  if (shown.key === props.key && shown.box.isConnected && isBeingRead(shown)) return shown.drawn;
  const drawn = h(name, {
    ...props,
    tabindex: 0,
    onscroll({ target: box }) {
      shown.scrolledBack = box.scrollHeight - box.scrollTop - box.clientHeight >= 8;
    },
    after(box) {
      shown = { key: props.key, box, drawn };
      box.scrollTop = box.scrollHeight;
    },
  }, content);
  return drawn;
}
