// How any part of a page asks the app for something.

export const signals = new EventTarget();

// redraw draws the page again from what is loaded.
export function redraw() {
  signals.dispatchEvent(new Event('redraw'));
}

// reload reads the page's data again, at once.
export function reload() {
  signals.dispatchEvent(new Event('reload'));
}

let fading;

// toast shows a message for a while, and has a screen reader say it.
export function toast(message) {
  const box = document.getElementById('toast');
  box.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => box.replaceChildren(), 6000);
}
