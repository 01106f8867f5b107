// Calls to the server, and the token that goes with them.

const KEPT = 'ralph-token';

// A token has only what a header can carry.
const TOKEN = /^[!-~]+$/;
// A read that takes longer has hung.
const PATIENCE_S = 20;

let token = localStorage.getItem(KEPT);

// ApiError is the server's refusal, or with status 0 its silence.
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function hasToken() {
  return Boolean(token);
}

// keepToken takes a token, or a whole link that has one.
export function keepToken(given) {
  token = URL.canParse(given) ? (new URL(given).searchParams.get('token') ?? given) : given;
  localStorage.setItem(KEPT, token);
}

// takeTokenFromLink takes the link's token out of the address bar. It replaces the kept one unless the server refuses it.
export async function takeTokenFromLink() {
  const given = new URLSearchParams(location.search).get('token');
  if (!given) return;
  history.replaceState(null, '', location.pathname + location.hash);
  const kept = token;
  token = given;
  const refused = kept && kept !== given && (await request('asks').catch((error) => error)).status === 401;
  keepToken(refused ? kept : given);
}

// queryString leaves out parameters that have no value.
export function queryString(params = {}) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== '');
  return given.length ? `?${new URLSearchParams(given)}` : '';
}

// request's address is relative, so that a proxy may serve the dashboard under any path.
export async function request(path, params, options) {
  if (!TOKEN.test(token)) throw new ApiError(401, 'That is no token.');
  const response = await fetch(`api/v1/${path}${queryString(params)}`, {
    ...options,
    headers: { Authorization: `Bearer ${token}`, ...options?.headers },
  }).catch(silence);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new ApiError(response.status, body.error ?? `The server answered ${response.status}.`);
}

function silence(error) {
  throw new ApiError(0, error.name === 'TimeoutError'
    ? `The factory has not answered for ${PATIENCE_S} seconds.`
    : 'The factory cannot be reached. Is factory serve still running?');
}

export async function getText(path, params) {
  return (await request(path, params, { signal: AbortSignal.timeout(PATIENCE_S * 1000) })).text().catch(silence);
}

export async function getJSON(path, params) {
  return JSON.parse(await getText(path, params));
}

// post has no time limit, since an action may run checks. Its caller says when it is slow.
export async function post(path, body = {}) {
  const options = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) };
  return (await request(path, {}, options)).json();
}
