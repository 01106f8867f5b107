// Loads the present page's data, keeps it fresh, and draws it.
//
// A page is a module with load(route), view(data, route, asks) and title(data). It
// may add pace, the least milliseconds between two loads, and changing(data), for
// what changes with no event.

import { getJSON, hasToken, takeTokenFromLink } from './api.js';
import { patch } from './dom.js';
import { dropDrafts } from './drafts.js';
import { frame } from './frame.js';
import { listenForKeys } from './keys.js';
import { watch } from './live.js';
import * as asksPage from './pages/asks.js';
import * as failuresPage from './pages/failures.js';
import * as pipelinePage from './pages/pipeline.js';
import * as pipelinesPage from './pages/pipelines.js';
import * as reviewPage from './pages/review.js';
import * as reviewsPage from './pages/reviews.js';
import { signIn } from './pages/signin.js';
import * as startPage from './pages/start.js';
import * as usagePage from './pages/usage.js';
import { empty } from './parts.js';
import { enter, returnTo, savePlace } from './place.js';
import { currentRoute } from './route.js';
import { signals } from './signals.js';
import { applyTheme } from './theme.js';

const PACE_MS = 1000;

const sections = new Map([['asks', asksPage], ['failures', failuresPage], ['usage', usagePage], ['start', startPage]]);
const state = { route: null, page: null, data: null, error: null, asks: [], online: true, locked: false, place: null };
const loader = { busy: false, due: false, urgent: false, ended: 0, timer: null };

function pageFor({ section, id }) {
  if (section === 'review') return id ? reviewPage : reviewsPage;
  return sections.get(section) ?? (id ? pipelinePage : pipelinesPage);
}

function navigate() {
  const route = currentRoute();
  const moved = route.section !== state.route?.section || route.id !== state.route?.id;
  const page = pageFor(route);
  const first = !state.route;
  savePlace();
  const place = enter();
  Object.assign(state, { route, page }, moved && { data: null, error: null, place });
  draw();
  if (moved && !first) {
    document.querySelector('main').focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  refresh({ urgent: true });
}

// refresh has the page loaded again. However often it is called there is one
// load at a time, and a rest between two unless the user is waiting.
function refresh({ urgent = false } = {}) {
  loader.due = true;
  loader.urgent ||= urgent;
  if (loader.busy || !hasToken()) return;
  clearTimeout(loader.timer);
  loader.timer = setTimeout(load, loader.urgent ? 0 : loader.ended + (state.page.pace ?? PACE_MS) - performance.now());
}

async function load() {
  Object.assign(loader, { busy: true, due: false, urgent: false });
  const { route, page } = state;
  const [asks, data] = await Promise.allSettled([getJSON('asks'), page.load(route)]);
  state.asks = asks.value ?? state.asks;
  if (asks.value) dropDrafts(asks.value);
  state.locked = asks.reason?.status === 401;
  if (route === state.route) Object.assign(state, { data: data.value ?? state.data, error: data.reason ?? asks.reason });
  Object.assign(loader, { busy: false, ended: performance.now() });
  if (loader.due || (!document.hidden && !state.locked && state.data && state.page.changing?.(state.data))) refresh();
  draw();
  if (state.place && state.data) {
    returnTo(state.place);
    state.place = null;
  }
}

function draw() {
  const { route, page, data, error, asks, online, locked } = state;
  const app = document.getElementById('app');
  if (locked || !hasToken()) {
    document.title = 'RALPH Factory';
    patch(app, signIn({ refused: hasToken() }));
    return;
  }
  document.title = `${asks.length ? `(${asks.length}) ` : ''}${data ? `${page.title(data)} · ` : ''}RALPH Factory`;
  const content = data ? page.view(data, route, asks) : error && empty('aborted', 'This page cannot be shown', error.message);
  patch(app, frame({ route, asks, online, error: data && error, content }));
}

applyTheme();
await takeTokenFromLink();
history.scrollRestoration = 'manual';
listenForKeys();
navigate();
addEventListener('hashchange', navigate);
addEventListener('pagehide', savePlace);
addEventListener('resize', draw);
signals.addEventListener('redraw', draw);
signals.addEventListener('reload', () => refresh({ urgent: true }));
setInterval(() => document.hidden || draw(), 1000); // for the clocks
if (hasToken()) {
  watch({
    onChange: refresh,
    onStatus(online) {
      state.online = online;
      if (!state.locked) refresh(); // A restarted server may want another token.
    },
  });
}
