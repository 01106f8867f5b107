// Calls to the server, and the token that goes with them.

const KEPT = 'ralph-token';

let token = localStorage.getItem(KEPT);

// ApiError is the server's refusal.
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function hasToken() {
  return Boolean(token);
}

export function keepToken(value) {
  token = value;
  localStorage.setItem(KEPT, value);
}

// takeTokenFromLink keeps the link's token, and takes it out of the address bar.
export function takeTokenFromLink() {
  const given = new URLSearchParams(location.search).get('token');
  if (!given) return;
  keepToken(given);
  history.replaceState(null, '', location.pathname + location.hash);
}

// queryString leaves out parameters that have no value.
export function queryString(params = {}) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== '');
  return given.length ? `?${new URLSearchParams(given)}` : '';
}

// request's address is relative, so that a proxy may serve the dashboard under any path.
export async function request(path, params, options) {
  const response = await fetch(`api/v1/${path}${queryString(params)}`, {
    ...options,
    headers: { Authorization: `Bearer ${token}`, ...options?.headers },
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new ApiError(response.status, body.error ?? `The server answered ${response.status}.`);
}

export async function getJSON(path, params) {
  return (await request(path, params)).json();
}

export async function getText(path, params) {
  return (await request(path, params)).text();
}

export async function post(path, body) {
  const options = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) };
  return (await request(path, {}, options)).json();
}
