// Light or dark: the system's, until the user chooses the other.

import { redraw } from './signals.js';

const KEPT = 'ralph-theme';
const system = matchMedia('(prefers-color-scheme: dark)');

export function isDark() {
  const chosen = localStorage.getItem(KEPT);
  return chosen ? chosen === 'dark' : system.matches;
}

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(KEPT) ?? '';
}

export function toggleTheme() {
  const dark = !isDark();
  if (dark === system.matches) localStorage.removeItem(KEPT);
  else localStorage.setItem(KEPT, dark ? 'dark' : 'light');
  applyTheme();
  redraw();
}
