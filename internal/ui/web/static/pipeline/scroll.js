// Keeps a growing box scrolled to its end, unless the user has scrolled back.

const scrolledBack = new WeakSet();

// stayAtEnd is to be spread into the box's props.
export const stayAtEnd = {
  onscroll({ target: box }) {
    if (box.scrollHeight - box.scrollTop - box.clientHeight < 8) scrolledBack.delete(box);
    else scrolledBack.add(box);
  },
  after(box) {
    if (!scrolledBack.has(box)) box.scrollTop = box.scrollHeight;
  },
};
