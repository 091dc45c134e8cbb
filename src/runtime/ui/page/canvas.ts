import { byId } from './dom.js';
import type { RatedEdge, RatedVertex } from './rates.js';
import { count, plural } from './text.js';

// The picture is drawn at its own size in a box that scrolls like any other, so its labels can be read and it traps no gesture.

const canvas = byId('canvas');
let svg = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
let scale = 1;

const partsOf = (kind: string): SVGElement[] => [...svg.querySelectorAll<SVGElement>(`.${kind}`)];

export function showPicture(markup: string): void {
  svg = document.adoptNode(new DOMParser().parseFromString(markup, 'image/svg+xml').querySelector('svg')!);
  svg.setAttribute('role', 'img');
  svg.setAttribute('aria-label', 'A drawing of the graph. The table after it has the same numbers.');
  canvas.replaceChildren(svg);
  zoomTo(scale);
  scrollTo('.vertex');
}

/** `traced` are the vertices that a run passed, if one is picked, and `blamed` the one where it failed. */
export function showNumbers(
  vertices: readonly RatedVertex[],
  edges: readonly RatedEdge[],
  traced?: readonly (string | undefined)[],
  blamed?: string,
): void {
  const wasTracing = svg.classList.contains('tracing');
  svg.classList.toggle('tracing', Boolean(traced));
  partsOf('vertex').forEach((node, index) => {
    const vertex = vertices[index]!;
    node.querySelector('.detail')!.textContent = summaryOf(vertex);
    node.classList.toggle('busy', vertex.rate > 0);
    node.classList.toggle('failing', vertex.errorRate > 0 || (vertex.gauges.errors ?? 0) > 0);
    node.classList.toggle('traced', Boolean(traced?.includes(vertex.id)));
    node.classList.toggle('blamed', blamed === vertex.id);
  });
  partsOf('edge').forEach((node, index) => {
    const { from, to, rate } = edges[index]!;
    node.classList.toggle('busy', rate > 0);
    node.classList.toggle('traced', Boolean(traced?.includes(from) && traced.includes(to)));
    node.style.setProperty('--flow', String(Math.min(3.5, 1.6 + Math.log10(1 + rate))));
  });
  if (traced && !wasTracing) scrollTo(blamed ? '.vertex.blamed' : '.vertex.traced');
}

function summaryOf({ role, rate, counters, gauges }: RatedVertex): string {
  const held = Object.entries(gauges).filter(([name, value]) => value > 0 && name !== 'errors');
  const errors = gauges.errors ?? counters.errors;
  const facts = [
    errors > 0 && plural(errors, 'error'),
    rate > 0 && `${count(rate)}/s`,
    ...held.map(([name, value]) => `${count(value)} ${value === 1 ? name.replace(/s$/, '') : name}`),
  ].filter(Boolean);
  return (facts.length < 2 ? [role, ...facts] : facts.slice(0, 2)).join(' · ');
}

/** Moves the box alone, and not the page. */
function scrollTo(selector: string): void {
  const [part, box] = [svg.querySelector(selector)?.getBoundingClientRect(), canvas.getBoundingClientRect()];
  if (part) canvas.scrollBy(part.left - box.left - box.width / 8, part.top - box.top - box.height / 3);
}

function zoomTo(next: number): void {
  scale = Math.min(3, Math.max(0.1, next));
  const { width, height } = svg.viewBox.baseVal;
  Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
}

byId('zoom-in').addEventListener('click', () => zoomTo(scale * 1.3));
byId('zoom-out').addEventListener('click', () => zoomTo(scale / 1.3));
byId('zoom-fit').addEventListener('click', () => zoomTo(Math.min(1, canvas.clientWidth / svg.viewBox.baseVal.width)));
