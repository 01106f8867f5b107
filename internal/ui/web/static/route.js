// Where the user is. It is all in the address's fragment, so any view can be linked to.

import { queryString } from './api.js';

export function currentRoute() {
  const url = new URL(location.hash.replace(/^#\/*/, ''), 'http://route/');
  const [section, id] = url.pathname.slice(1).split('/');
  return { section: section || 'pipelines', id, params: Object.fromEntries(url.searchParams) };
}

export function pipelineLink(id, params) {
  return `#/pipelines/${id}${queryString(params)}`;
}

export function logLink(id, step, attempt) {
  return pipelineLink(id, { tab: 'logs', step, attempt });
}

export function reviewLink(id) {
  return `#/review/${id}`;
}

// linkWith leads to the present page, with some parameters changed.
export function linkWith(changes) {
  const { section, id, params } = currentRoute();
  return `#/${section}${id ? `/${id}` : ''}${queryString({ ...params, ...changes })}`;
}

// change goes there, and adds nothing to the browser's history.
export function change(changes) {
  history.replaceState(history.state, '', linkWith(changes));
  dispatchEvent(new HashChangeEvent('hashchange'));
}
