// The server's word that something has happened.

import { request } from './api.js';

const RETRY_MS = 2000;
const HIDDEN_MS = 30000;

// watch calls onChange whenever the factory may have changed, and onStatus with
// whether it can be reached. The pages read the state anew, so they need only the
// news that events came. A hidden tab gives up its stream, since a browser allows
// a server only six connections, and looks now and then instead.
export async function watch({ onChange, onStatus }) {
  let interrupt = new AbortController();
  document.addEventListener('visibilitychange', () => interrupt.abort());
  for (;;) {
    interrupt = new AbortController();
    if (document.hidden) {
      onChange();
      await sleep(HIDDEN_MS, interrupt.signal);
      continue;
    }
    try {
      const stream = (await request('events', {}, { signal: interrupt.signal })).body.getReader();
      onStatus(true);
      while (!(await stream.read()).done) onChange();
    } catch {
      // Whatever broke it, the remedy is to try again.
    }
    if (!interrupt.signal.aborted) {
      onStatus(false);
      await sleep(RETRY_MS, interrupt.signal);
    }
  }
}

function sleep(ms, signal) {
  return new Promise((resolve) => {
    setTimeout(resolve, ms);
    signal.addEventListener('abort', resolve);
  });
}
