// The step graph: left to right, or top to bottom on a phone.

import { h } from '../dom.js';
import { count, cycles, duration, timeOf } from '../format.js';
import { icon } from '../icons.js';
import { logLink } from '../route.js';
import { arrange } from './layout.js';

const PAD = 16;
const HEIGHT = 54;
const LEAST_WIDTH = 128;
const LEAST_PHONE_WIDTH = 84;
const MOST_WIDTH = 200;
// What a node takes besides its name.
const TRIM = 46;
// Between two ranks, between two slots of one, and across an edge that passes through one.
const RANK_GAP = 32;
const SLOT_GAP = 12;
const PASSAGE = 8;
// The lane that each rework's arrow takes beside the graph.
const LANE = 14;

const ruler = new OffscreenCanvas(1, 1).getContext('2d');
ruler.font = `600 13px ${getComputedStyle(document.body).fontFamily}`;

// widthFor returns the width of a node that has room for a name.
const widthFor = (name) => TRIM + Math.ceil(ruler.measureText(name).width);

export function graph(pipeline, selected) {
  const ranks = arrange(pipeline.beads);
  const nodes = ranks.flat().filter((slot) => slot.bead);
  const reworks = nodes.map((slot) => [slot, nodes.find((to) => to.bead.step === slot.bead.rework_from)]).filter(([, to]) => to);
  const plane = planeFor(ranks, reworks.length);
  const breadth = position(ranks, plane);
  const [width, height] = plane.point(ranks.at(-1)[0].along + plane.length + PAD, breadth + LANE * reworks.length + 2 * PAD);
  return h('div.graph', { after: showTheAction }, h('div.canvas', { style: { width: `${width}px`, height: `${height}px` } },
    h('svg', { width, height, 'aria-hidden': 'true' },
      h('defs', {}, h('marker', { id: 'arrow', viewBox: '0 0 8 8', refX: 7, refY: 4, markerWidth: 5, markerHeight: 5, orient: 'auto' }, h('path', { d: 'M0 0L8 4 0 8z' }))),
      reworks.map(([from, to], i) => reworkEdge(from, to, PAD + breadth + LANE * (i + 1), plane)),
      ranks.flat().map((slot) => slot.from.map((from) => edge(from, slot, plane)))),
    nodes.map((slot) => node(pipeline, slot, plane, slot.bead.step === selected))));
}

// planeFor sizes the nodes to the room. Length is theirs along the flow, and thickness across it.
function planeFor(ranks, lanes) {
  const room = (document.querySelector('.page')?.clientWidth ?? innerWidth) - 2 * PAD - 2;
  const fit = (least, space, n, gap) => Math.floor(Math.min(MOST_WIDTH, Math.max(least, (space + gap) / n - gap)));
  if (matchMedia('(max-width: 720px)').matches) {
    const width = fit(LEAST_PHONE_WIDTH, room - LANE * lanes, Math.max(...ranks.map((rank) => rank.length)), SLOT_GAP);
    return { width, length: HEIGHT, thickness: width, point: (along, across) => [across, along] };
  }
  const longest = Math.max(...ranks.flat().map((slot) => widthFor(ownName(slot.source))));
  const width = fit(Math.max(LEAST_WIDTH, longest), room, ranks.length, RANK_GAP);
  return { width, length: width, thickness: HEIGHT, point: (along, across) => [along, across] };
}

// position gives each slot its start along the flow and its middle across it, and returns the widest rank's breadth.
function position(ranks, plane) {
  const size = (slot) => (slot.bead ? plane.thickness : PASSAGE);
  const breadthOf = (rank) => rank.reduce((sum, slot) => sum + size(slot) + SLOT_GAP, -SLOT_GAP);
  const breadth = Math.max(...ranks.map(breadthOf));
  ranks.forEach((rank, i) => {
    let at = PAD + (breadth - breadthOf(rank)) / 2;
    for (const slot of rank) {
      Object.assign(slot, { along: PAD + i * (plane.length + RANK_GAP), across: at + size(slot) / 2 });
      at += size(slot) + SLOT_GAP;
    }
  });
  return breadth;
}

function edge(from, to, { point, length }) {
  const start = from.along + length;
  const middle = start + RANK_GAP / 2;
  const curve = `M${point(start, from.across)}C${point(middle, from.across)} ${point(middle, to.across)} ${point(to.along, to.across)}`;
  return h('path.edge', { class: from.source.state === 'done' && 'passed', d: to.bead ? curve : `${curve}L${point(to.along + length, to.across)}` });
}

// reworkEdge leads back round the outside of the graph.
function reworkEdge(from, to, lane, { point, length, thickness }) {
  const [out, back] = [from.along + length / 2 - 10, to.along + length / 2 + 10];
  return h('path.edge.rework', {
    'marker-end': 'url(#arrow)',
    d: `M${point(out, from.across + thickness / 2)}L${point(out, lane - 8)}Q${point(out, lane)} ${point(out - 8, lane)}` +
      `L${point(back + 8, lane)}Q${point(back, lane)} ${point(back, lane - 8)}L${point(back, to.across + thickness / 2 + 1)}`,
  }, h('title', {}, `A rejection by ${from.bead.step} sends the work back to ${to.bead.step}`));
}

function node(pipeline, { bead, along, across }, plane, selected) {
  const [x, y] = plane.point(along, across - plane.thickness / 2);
  return h('a.node', {
    key: bead.step, class: bead.state, href: logLink(pipeline.id, bead.step), 'data-item': true, 'aria-current': selected && 'true',
    title: [bead.step, bead.state, bead.agent, bead.attempts && count(bead.attempts, 'attempt'), cycles(bead)].filter(Boolean).join(' · '),
    style: { left: `${x}px`, top: `${y}px`, width: `${plane.width}px`, height: `${HEIGHT}px` },
  }, icon(bead.state), h('strong', {}, fitted(pipeline, bead, plane.width)), h('small', {}, caption(bead)));
}

// ownName leaves out a child's parent, which stands next to it.
const ownName = (bead) => bead.step.slice(bead.parent ? bead.parent.length + 1 : 0);

// fitted shortens a long name at its start if another begins in the same way, so that the two can be told apart.
function fitted(pipeline, bead, width) {
  const name = ownName(bead);
  if (widthFor(name) <= width) return name;
  const others = pipeline.beads.filter((other) => other !== bead && other.parent === bead.parent).map(ownName);
  const shared = Math.max(0, ...others.map((other) => [...name].findIndex((letter, i) => letter !== other[i])));
  if (widthFor(`${name.slice(0, shared + 1)}…`) <= width) return name;
  let start = 1;
  while (start < shared && widthFor(`…${name.slice(start)}`) > width) start++;
  return `…${name.slice(start)}`;
}

function caption(bead) {
  if (bead.retry_at) return `retry in ${duration(timeOf(bead.retry_at) - Date.now())}`;
  if (bead.state === 'waiting' && bead.approval) return 'to approve';
  if (!bead.jobs.length || (bead.state !== 'done' && bead.state !== 'running')) return bead.state;
  const busy = bead.jobs.reduce((sum, job) => sum + timeOf(job.ended) - timeOf(job.started), 0);
  return [duration(busy), bead.attempts > 1 ? count(bead.attempts, 'attempt') : bead.agent].filter(Boolean).join(' · ');
}

// showTheAction scrolls a graph that is too large, once, to the step that matters, or else the first.
function showTheAction(box, { fresh }) {
  const active = fresh && (box.querySelector('.node:is(.paused, .running, .waiting)') ?? box.querySelector('.node'));
  if (active) box.scrollTo(active.offsetLeft + (active.offsetWidth - box.clientWidth) / 2, active.offsetTop + (active.offsetHeight - box.clientHeight) / 2);
}
