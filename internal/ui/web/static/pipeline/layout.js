// Puts a pipeline's beads into ranks, so that every edge leads to the next rank.

// arrange returns ranks of slots. A slot holds a bead, or none where an edge
// passes through its rank, and from lists the slots that lead to it.
export function arrange(beads) {
  const ranks = [];
  const slots = new Map();
  const inputs = inputsOf(beads);
  const add = (slot) => {
    ranks[slot.rank] ??= [];
    ranks[slot.rank].push(slot);
    return slot;
  };
  const extend = (slot, rank) => {
    if (slot.rank === rank) return slot;
    slot.passage ??= add({ rank: slot.rank + 1, from: [slot], source: slot.source });
    return extend(slot.passage, rank);
  };
  const place = (bead) => {
    if (slots.has(bead)) return slots.get(bead);
    const before = inputs.get(bead).map(place);
    const implied = new Set(before.flatMap((slot) => [...slot.ancestors]));
    const rank = Math.max(-1, ...before.map((slot) => slot.rank)) + 1;
    const from = before.filter((slot) => !implied.has(slot)).map((slot) => extend(slot, rank - 1));
    slots.set(bead, add({ bead, source: bead, rank, from, ancestors: new Set([...implied, ...before]) }));
    return slots.get(bead);
  };
  beads.forEach(place);
  const looped = new Set(beads.flatMap((b) => (b.rework_from ? [b.step, b.rework_from] : [])));
  for (const rank of ranks) untangle(rank, looped);
  return ranks;
}

// inputsOf gives the beads that each one follows. Children are drawn before
// their step, which waits for them and then checks their work.
function inputsOf(beads) {
  const byStep = new Map(beads.map((b) => [b.step, b]));
  const children = Map.groupBy(beads, (b) => b.parent);
  const needs = (b) => (b.needs.length || !b.parent ? b.needs.flatMap((step) => byStep.get(step) ?? []) : needs(byStep.get(b.parent)));
  return new Map(beads.map((b) => [b, children.get(b.step) ?? needs(b)]));
}

// untangle sorts a rank by where its edges come from. The ends of a loop of
// rework go last, since its arrow is drawn on that side.
function untangle(rank, looped) {
  const pull = (slot) => slot.from.reduce((sum, from) => sum + from.order, 0) / (slot.from.length || 1);
  const last = (slot) => looped.has(slot.bead?.step);
  rank.sort((a, b) => last(a) - last(b) || pull(a) - pull(b)).forEach((slot, order) => { slot.order = order; });
}
