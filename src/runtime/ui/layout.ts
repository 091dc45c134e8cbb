import { Graph as Dagre, layout as arrange } from '@dagrejs/dagre';
import type { GraphDescription } from '../../graph/index.js';

export interface Point {
  x: number;
  y: number;
}

/** Where everything goes, in pixels. A vertex's `x` and `y` are its top left corner. */
export interface Layout {
  width: number;
  height: number;
  vertices: (Point & { id: string; role: string; width: number; height: number })[];
  edges: { from: string; to: string; port: string | undefined; points: Point[]; label: Point }[];
}

/** Generous for 13-pixel semibold text, since no font is at hand to measure. */
const characterWidth = 7.4;
const card = { minWidth: 172, height: 50, padding: 44 };

/** Lays a graph out from top to bottom. */
export function layout({ vertices, edges }: GraphDescription): Layout {
  // Dagre keeps its nodes in plain objects, where a name such as `__proto__` is not safe.
  const numbers = new Map(vertices.map(({ id }, index) => [id, String(index)]));
  const graph = new Dagre({ multigraph: true });
  const size = { width: 0, height: 0 };
  graph.setGraph(Object.assign(size, { nodesep: 18, edgesep: 14, ranksep: 44, marginx: 16, marginy: 16 }));

  const cards = vertices.map(({ id, role }) => {
    const width = Math.max(card.minWidth, Math.ceil(id.length * characterWidth) + card.padding);
    const box = { x: 0, y: 0, width, height: card.height };
    graph.setNode(numbers.get(id)!, box);
    return { id, role, box };
  });
  const lines = edges.map(({ from, to, port }, index) => {
    const room = port ? { width: port.length * 6.5, height: 12, labelpos: 'c' } : {};
    const line = { x: 0, y: 0, points: [] as Point[], ...room };
    graph.setEdge(numbers.get(from)!, numbers.get(to)!, line, String(index));
    return { from, to, port, line };
  });
  if (vertices.length > 0) arrange(graph);

  return {
    width: Math.ceil(size.width),
    height: Math.ceil(size.height),
    vertices: cards.map(({ id, role, box: { x, y, width, height } }) => {
      return { id, role, x: x - width / 2, y: y - height / 2, width, height };
    }),
    edges: lines.map(({ line: { points, x, y }, ...ends }) => ({ ...ends, points, label: { x, y } })),
  };
}
