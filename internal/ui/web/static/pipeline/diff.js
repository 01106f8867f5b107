// All that a pipeline has changed so far.

import { getText } from '../api.js';
import { parseDiff } from '../diff/parse.js';
import { diffView } from '../diff/view.js';
import { h } from '../dom.js';
import { empty, picker } from '../parts.js';
import { change } from '../route.js';

// A diff has git read the whole worktree, so it is kept this long unless a step moves on.
const FRESH_MS = 5000;
// BRANCH stands for no step. No step's id can look like it.
const BRANCH = '(branch)';

let kept = {};

// load returns the diff ready drawn, so that a redraw of the page passes over it.
export async function load(pipeline, params) {
  if (!pipeline.branch) return null;
  const apart = pipeline.beads.filter((b) => b.apart);
  const steps = [BRANCH, ...apart.map((b) => b.step)];
  const step = steps.includes(params.step) ? params.step : (apart.find((b) => b.trouble) ?? apart[0])?.step ?? BRANCH;
  const standing = JSON.stringify([pipeline.id, step, pipeline.state, pipeline.beads.map((b) => [b.state, b.attempts])]);
  if (kept.standing !== standing || Date.now() - kept.time > FRESH_MS) {
    const text = await getText(`pipelines/${pipeline.id}/diff`, { step: step === BRANCH ? null : step });
    kept = { standing, time: Date.now(), text, drawn: text === kept.text ? kept.drawn : draw(parseDiff(text)) };
  }
  return { steps, step, drawn: kept.drawn };
}

function draw(files) {
  return files.length ? diffView(files) : empty('pending', 'No changes yet', 'What its steps write will be shown here, committed or not.');
}

export function view(_, loaded) {
  if (!loaded) {
    return empty('skipped', 'No diff of its own',
      'This pipeline works in the project’s own folder, so its changes cannot be told from yours.', h('code.command', {}, 'git diff'));
  }
  const label = (step) => (step === BRANCH ? 'The pipeline’s branch' : `${step}, not yet merged`);
  return [loaded.steps.length > 1 && h('div.toolbar', {}, picker('Work of', loaded.steps, loaded.step, (step) => change({ step }), label)), loaded.drawn];
}
