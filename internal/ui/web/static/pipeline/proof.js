// A pipeline's proof: its verdict, its findings, and the experiments that were run.

import { h } from '../dom.js';

const MEANINGS = {
  proven: 'New tests fail without the change, and pass with it.',
  checked: 'The checks pass, and did not have to change for that.',
  doubted: 'The checks pass, but they may not show what they should.',
  unchecked: 'No check ran.',
};

// verdict returns a small label, or nothing for no proof.
export const verdict = (proof) => proof && h('span.flag', { class: `verdict-${proof.verdict}`, title: MEANINGS[proof.verdict] }, proof.verdict);

export function proofCard(proof) {
  return proof && h('section.card.proof', { key: 'proof', 'aria-label': 'Proof' },
    h('h2.titled', {}, 'Proof', verdict(proof)),
    h('p', {}, MEANINGS[proof.verdict]),
    proof.findings.map((f) => h('p.notice', {},
      f.file && [h('code', {}, f.file), ': '], f.text, f.declared && `\nThe agent declared: ${f.declared}`)),
    proof.trials.length > 0 && h('ul.muted', {}, proof.trials.map((t) => h('li', {}, t.text))));
}
