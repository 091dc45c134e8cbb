import { count, duration, element, fill, plural, terms } from './text.js';

const canvas = document.querySelector('#canvas');
const card = document.querySelector('#vertex');
const largestFit = 1.15;

let svg = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
let shown = { vertices: [], edges: [] };
let view = { x: 0, y: 0, scale: 1 };
/** Until the user moves the picture, all of it is kept in view. */
let moved = false;
let hovered;

const partsOf = (kind) => [...svg.querySelectorAll(`.${kind}`)];

export function showPicture(markup) {
  svg = document.adoptNode(new DOMParser().parseFromString(markup, 'image/svg+xml').documentElement);
  canvas.replaceChildren(svg);
  hovered = undefined;
  fit();
  partsOf('vertex').forEach((vertex, index) => {
    vertex.tabIndex = 0;
    for (const type of ['pointerenter', 'focus']) vertex.addEventListener(type, () => describe(index));
    for (const type of ['pointerleave', 'blur']) vertex.addEventListener(type, () => describe(undefined));
  });
}

/** `vertices` and `edges` carry their rates. `run` is the one to trace, with its queue, if an object is picked. */
export function showNumbers({ vertices, edges }, run) {
  shown = { vertices, edges };
  const traced = run && [run.cause?.source, run.queue, ...run.path];
  svg.classList.toggle('tracing', Boolean(traced));

  partsOf('vertex').forEach((node, index) => {
    const vertex = vertices[index];
    node.querySelector('.detail').textContent = summaryOf(vertex);
    node.classList.toggle('busy', vertex.rate > 0);
    node.classList.toggle('failing', vertex.errorRate > 0 || vertex.gauges.errors > 0);
    node.classList.toggle('traced', Boolean(traced?.includes(vertex.id)));
    node.classList.toggle('blamed', run?.failure?.vertex === vertex.id);
  });
  partsOf('edge').forEach((node, index) => {
    const { from, to, rate } = edges[index];
    node.classList.toggle('busy', rate > 0);
    node.classList.toggle('traced', Boolean(traced?.includes(from) && traced.includes(to)));
    node.style.setProperty('--flow', Math.min(3.5, 1.6 + Math.log10(1 + rate)));
  });
  describe(hovered);
}

function summaryOf({ role, rate, counters, gauges }) {
  const held = Object.entries(gauges).filter(([name, value]) => value > 0 && name !== 'errors');
  const errors = gauges.errors ?? counters.errors;
  const facts = [
    errors > 0 && plural(errors, 'error'),
    rate > 0 && `${count(rate)}/s`,
    ...held.map(([name, value]) => `${count(value)} ${value === 1 ? name.replace(/s$/, '') : name}`),
  ].filter(Boolean);
  return (facts.length < 2 ? [role, ...facts] : facts.slice(0, 2)).join(' · ');
}

function describe(index) {
  hovered = index;
  const vertex = shown.vertices[index];
  card.hidden = !vertex;
  if (!vertex) return;
  const { received, emitted, errors, seconds } = vertex.counters;
  const rows = Object.entries({ received, emitted, errors, ...vertex.gauges }).map(([name, n]) => [name, count(n)]);
  if (received > 0) rows.push(['each', duration((seconds * 1000) / received)]);
  fill(card, terms([[vertex.role, element('strong', {}, vertex.id)], ['rate', `${count(vertex.rate)}/s`], ...rows]));
}

function fit() {
  const { width, height } = svg.viewBox.baseVal;
  const { clientWidth, clientHeight } = canvas;
  const scale = Math.min(largestFit, clientWidth / width, clientHeight / height);
  move({ scale, x: (clientWidth - width * scale) / 2, y: (clientHeight - height * scale) / 2 });
  moved = false;
}

function move(next) {
  moved = true;
  view = next;
  svg.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
}

function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = Math.min(3, Math.max(0.1, view.scale * factor));
  const change = scale / view.scale;
  move({ scale, x: x - (x - view.x) * change, y: y - (y - view.y) * change });
}

canvas.addEventListener(
  'wheel',
  (event) => {
    event.preventDefault();
    const { left, top } = canvas.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY / 500), event.clientX - left, event.clientY - top);
  },
  { passive: false },
);
canvas.addEventListener('pointerdown', ({ pointerId }) => canvas.setPointerCapture(pointerId));
canvas.addEventListener('pointermove', ({ pointerId, movementX, movementY }) => {
  if (canvas.hasPointerCapture(pointerId)) move({ ...view, x: view.x + movementX, y: view.y + movementY });
});
document.querySelector('#zoom-in').addEventListener('click', () => zoom(1.3));
document.querySelector('#zoom-out').addEventListener('click', () => zoom(1 / 1.3));
document.querySelector('#zoom-fit').addEventListener('click', fit);
new ResizeObserver(() => moved || fit()).observe(canvas);
