// What surrounds every page.

import { h } from './dom.js';
import { icon } from './icons.js';
import { keyHelp, showKeyHelp } from './keys.js';
import { isDark, toggleTheme } from './theme.js';

const SECTIONS = [['pipelines', 'Pipelines'], ['asks', 'Asks'], ['review', 'Review'], ['failures', 'Failures'], ['usage', 'Usage']];

export function frame({ route, asks, online, error, content }) {
  const theme = isDark() ? 'light' : 'dark';
  return [
    h('button.skip', { onclick: () => document.querySelector('main').focus() }, 'Skip to the content'),
    h('header.top', {}, h('div.top-inner', {},
      h('a.brand', { href: '#/pipelines' }, h('img', { src: 'static/logo.svg', alt: '', width: 26, height: 26 }), 'RALPH Factory'),
      h('nav', { 'aria-label': 'Sections' }, SECTIONS.map(([section, label]) =>
        h('a', { href: `#/${section}`, 'aria-current': section === route.section && 'page' },
          icon(section), label, section === 'asks' && asks.length > 0 && h('span.count', {}, asks.length)))),
      h('span.live', { key: 'live', class: online ? 'completed' : 'aborted', role: 'status' }, online ? 'Live' : 'Offline'),
      h('button.plain.wide-only', { onclick: showKeyHelp, title: 'Keys', 'aria-label': 'Keys' }, icon('keys')),
      h('button.plain', { onclick: toggleTheme, title: `Use the ${theme} theme`, 'aria-label': `Use the ${theme} theme` }, icon(theme)))),
    h('main', { tabindex: -1 }, trouble(online, error), h('div.page', { key: `${route.section}/${route.id}` }, content)),
    keyHelp(),
  ];
}

function trouble(online, error) {
  if (!online) return h('p.notice', { role: 'alert' }, 'The factory cannot be reached, so this may be out of date. Trying again…');
  return error && h('p.notice', { role: 'alert' }, `This may be out of date: ${error.message}`);
}
