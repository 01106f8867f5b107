// What is shown without a valid token.

import { keepToken } from '../api.js';
import { h } from '../dom.js';

export function signIn({ refused }) {
  return h('main.signin', { tabindex: -1 }, h('form.card', { onsubmit: submit },
    h('img', { src: 'static/logo.svg', alt: '', width: 44, height: 44 }),
    h('h1', {}, 'RALPH Factory'),
    h('p.muted', {}, 'Open the link that ', h('code', {}, 'factory serve'), ' printed, or enter its token or the whole link.'),
    refused && h('p.notice', { role: 'alert' }, 'The token was refused. It may be cut short, or old: each start makes a new one, unless RALPH_TOKEN is set.'),
    h('input', {
      type: 'password', name: 'token', placeholder: 'Token', 'aria-label': 'Token', autocomplete: 'current-password',
      required: true, autofocus: true,
    }),
    h('button.primary', {}, 'Open the dashboard')));
}

function submit(event) {
  event.preventDefault();
  keepToken(event.target.elements.token.value.trim());
  location.reload();
}
