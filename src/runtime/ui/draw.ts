import type { GraphDescription } from '../../graph/index.js';
import { toSvg } from './svg.js';

export type PictureFormat = 'mermaid' | 'dot' | 'svg';

/** The wiring as text for Mermaid or Graphviz, or as a finished picture. */
export function draw(description: GraphDescription, format: PictureFormat): string {
  return { mermaid: toMermaid, dot: toDot, svg: toSvg }[format](description);
}

const shapes = new Map([
  ['source', { mermaid: ['([', '])'], dot: 'ellipse' }],
  ['informer', { mermaid: ['([', '])'], dot: 'ellipse' }],
  ['queue', { mermaid: ['[[', ']]'], dot: 'box3d' }],
  ['buffer', { mermaid: ['[(', ')]'], dot: 'cylinder' }],
  ['observer', { mermaid: ['{{', '}}'], dot: 'hexagon' }],
]);

function toMermaid({ vertices, edges }: GraphDescription): string {
  const quote = (text: string): string => `"${text.replace(/["#&<>`\n]/g, (mark) => `#${mark.charCodeAt(0)};`)}"`;
  const names = new Map(vertices.map(({ id }, index) => [id, `v${index}`]));
  const lines = [
    ...vertices.map(({ id, role }) => names.get(id)! + (shapes.get(role)?.mermaid ?? ['[', ']']).join(quote(id))),
    ...edges.map(
      ({ from, to, port }) => `${names.get(from)} ${port ? `-.->|${quote(port)}|` : '-->'} ${names.get(to)}`,
    ),
  ];
  return `flowchart LR\n${indent(lines)}`;
}

function toDot({ vertices, edges }: GraphDescription): string {
  const quote = (text: string): string => JSON.stringify(text);
  const lines = [
    ...vertices.map(({ id, role }) => `${quote(id)} [shape=${shapes.get(role)?.dot ?? 'box'}];`),
    ...edges.map(
      ({ from, to, port }) => `${quote(from)} -> ${quote(to)}${port ? ` [label=${quote(port)}, style=dashed]` : ''};`,
    ),
  ];
  return `digraph {\n  rankdir=LR;\n${indent(lines)}}\n`;
}

function indent(lines: string[]): string {
  return lines.map((line) => `  ${line}\n`).join('');
}
