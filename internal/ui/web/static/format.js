// Numbers and times, for people.

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const money = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' });
const smallMoney = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD', maximumFractionDigits: 8 });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

const MOST_LETTERS = 80;

export const NONE = '–';

export function count(n, noun) {
  return `${n} ${noun}${n === 1 ? '' : 's'}`;
}

export function short(n) {
  return compact.format(n);
}

// exactDollars has as many decimals as a small sum needs, for an axis.
export function exactDollars(usd) {
  return smallMoney.format(usd);
}

export function dollars(usd) {
  return usd > 0 && usd < 0.005 ? '<$0.01' : money.format(usd);
}

// notional marks a cost that a subscription covers, in whole or in part.
function notional(usage) {
  if (!usage.notional_usd) return '';
  const billed = usage.known_cost_usd - usage.notional_usd;
  return billed < 0.005 ? ' notional' : ` (${dollars(billed)} billed)`;
}

// cost never passes off a part of the cost as the whole.
export function cost(usage) {
  if (usage.known_cost_usd == null) return NONE;
  return (usage.cost_usd == null ? '≥' : '') + dollars(usage.known_cost_usd) + notional(usage);
}

export function tokenCount(usage) {
  return usage.input_tokens + usage.output_tokens;
}

export function tokens(usage) {
  return tokenCount(usage) ? short(tokenCount(usage)) : NONE;
}

// addUp sums usages. The whole cost is known only if that of each is.
export function addUp(usages) {
  const total = (field) => usages.reduce((sum, usage) => sum + usage[field], 0);
  const known = usages.some((usage) => usage.known_cost_usd != null) ? total('known_cost_usd') : null;
  const whole = usages.every((usage) => usage.cost_usd != null || !tokenCount(usage));
  return {
    input_tokens: total('input_tokens'), output_tokens: total('output_tokens'), cached_tokens: total('cached_tokens'),
    notional_usd: total('notional_usd'), known_cost_usd: known, cost_usd: whole ? known : null,
  };
}

export function duration(ms) {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(seconds / unit));
  if (days) return `${days}d ${hours % 24}h`;
  if (hours) return `${hours}h ${minutes % 60}m`;
  if (minutes) return `${minutes}m ${seconds % 60}s`;
  return seconds ? `${seconds}s` : '<1s';
}

// timeOf takes a missing end for now.
export function timeOf(time) {
  return time ? Date.parse(time) : Date.now();
}

export function elapsed({ started, ended }) {
  return duration(timeOf(ended) - timeOf(started));
}

export function ago(time) {
  const ms = Date.now() - timeOf(time);
  return ms < 60000 ? 'just now' : `${duration(ms).split(' ')[0]} ago`;
}

export function clock(time) {
  return moment.format(new Date(time));
}

// cycles gives the counters of a pipeline's or a bead's loops of rework.
export function cycles({ dev, analysis }) {
  return [['Dev', dev], ['Analysis', analysis]].filter(([, cycle]) => cycle).map(([name, { pass, cap }]) => `[${name} ${pass}/${cap}]`).join(' ');
}

export function capital(word) {
  return word[0].toUpperCase() + word.slice(1);
}

// aimOf is the title of a pipeline's task, or else its goal. It takes an Ask too.
export function aimOf({ title, goal }) {
  return title ?? (goal && gist(goal));
}

// nameOf names a pipeline, or an Ask's, on one line.
export function nameOf(p) {
  const aim = aimOf(p);
  const label = p.task ?? p.name;
  return aim ? `${label}: ${aim.length > MOST_LETTERS ? `${aim.slice(0, MOST_LETTERS)}…` : aim}` : label;
}

// awaited names the task that a pipeline waits for, if it does.
export function awaited({ awaits }) {
  return awaits && capital(awaits.replace(/^it /, ''));
}

// plain drops a terminal's colour codes.
export function plain(text) {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the codes start with one
  return text.replace(/\x1b\[[0-9;]*[mK]/g, '');
}

// gist is the start of a text, on one line.
export function gist(text) {
  return plain(text).slice(0, 300).trim().replace(/\s*\n\s*/g, ' · ');
}
