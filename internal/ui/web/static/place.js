// Remembers how far each entry of the browser's history was scrolled, and which link had the focus.

let entry;

export function savePlace() {
  if (entry) sessionStorage.setItem(entry, JSON.stringify({ top: scrollY, link: document.activeElement.getAttribute('href') }));
}

// enter notes that the present entry is shown, and returns the place at which it was left, if it was.
export function enter() {
  if (!history.state) history.replaceState(`ralph-place-${Date.now()}-${history.length}`, '');
  entry = history.state;
  return JSON.parse(sessionStorage.getItem(entry));
}

export function returnTo({ top, link }) {
  [...document.querySelectorAll('main a')].find((a) => a.getAttribute('href') === link)?.focus({ preventScroll: true });
  scrollTo(0, top);
}
