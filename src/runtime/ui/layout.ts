import * as dagre from '@dagrejs/dagre';
import type { GraphDescription } from '../../graph/index.js';

export interface Point {
  x: number;
  y: number;
}

type Box = Point & { width: number; height: number };

/** Where everything goes, in pixels. A vertex's `x` and `y` are its top left corner. */
export interface Layout {
  width: number;
  height: number;
  vertices: (Box & { id: string; label: string; role: string })[];
  edges: { from: string; to: string; port: string | undefined; points: Point[]; label: Point }[];
}

interface Diagram {
  setGraph(settings: object): void;
  setNode(id: string, box: Box): void;
  setEdge(from: string, to: string, line: object, name: string): void;
}

// Dagre's own declarations do not resolve under Node's rules for ES modules.
const { Graph: Dagre, layout: arrange } = dagre as {
  Graph: new (options: object) => Diagram;
  layout: (diagram: Diagram) => void;
};

/** Generous for 13-pixel semibold text, since no font is at hand to measure. */
const characterWidth = 8.2;
const card = { minWidth: 150, height: 48, padding: 42, characters: 27 };
const gap = 44;

/** A vertex's name without API groups, cut to fit a card: `Deployment.apps lookup` becomes `Deployment lookup`. */
function labelOf(id: string): string {
  const characters = [...id.replace(/\b([A-Z]\w+)(\.[a-z\d-]+)+/g, '$1')];
  return characters.length > card.characters
    ? `${characters.slice(0, card.characters - 1).join('')}…`
    : characters.join('');
}

/** Lays a graph out from left to right. */
export function layout({ vertices, edges }: GraphDescription): Layout {
  // Dagre keeps its nodes in plain objects, where a name such as `__proto__` is not safe.
  const numbers = new Map(vertices.map(({ id }, index) => [id, String(index)]));
  const graph = new Dagre({ multigraph: true });
  const spacing = { nodesep: 10, edgesep: 4, ranksep: gap, marginx: 16, marginy: 16 };
  const whole = { rankdir: 'LR', ...spacing, width: 0, height: 0 };
  graph.setGraph(whole);

  // Dagre writes the centre of each node, and the course of each edge, into the objects that it is given.
  const cards = vertices.map(({ id, role }) => {
    const label = labelOf(id);
    const width = Math.max(card.minWidth, Math.ceil(label.length * characterWidth) + card.padding);
    const box = { x: 0, y: 0, width, height: card.height };
    graph.setNode(numbers.get(id)!, box);
    return { id, label, role, box };
  });
  const lines = edges.map(({ from, to, port }, index) => {
    const room = port ? { width: port.length * 4, height: 12, labelpos: 'c' } : {};
    const line = { x: 0, y: 0, points: [] as Point[], ...room };
    graph.setEdge(numbers.get(from)!, numbers.get(to)!, line, String(index));
    return { from, to, port, line };
  });
  if (vertices.length > 0) arrange(graph);

  // Cards of one column are made equally wide, so that edges run only in the gaps.
  const boxes = new Map(
    cards.map(({ id, box: { x, y, height } }) => {
      const width = Math.max(...cards.filter(({ box }) => box.x === x).map(({ box }) => box.width));
      return [id, { x: x - width / 2, y: y - height / 2, width, height }];
    }),
  );
  return {
    width: Math.ceil(whole.width),
    height: Math.ceil(whole.height),
    vertices: cards.map(({ id, label, role }) => ({ id, label, role, ...boxes.get(id)! })),
    edges: lines.map(({ line, ...ends }) => {
      const points = course(boxes.get(ends.from)!, line.points.slice(1, -1), boxes.get(ends.to)!);
      const [before, after] = [points[Math.floor((points.length - 1) / 2)]!, points[Math.floor(points.length / 2)]!];
      return { ...ends, points, label: { x: (before.x + after.x) / 2, y: (before.y + after.y) / 2 } };
    }),
  };
}

/** Leaves the middle of one card's right side, and enters the middle of the next one's left side, both level. */
function course(from: Box, waypoints: Point[], to: Box): Point[] {
  const start = { x: from.x + from.width, y: from.y + from.height / 2 };
  const end = { x: to.x, y: to.y + to.height / 2 };
  const [first, last] = [waypoints[0]!, waypoints.at(-1)!];
  const between = waypoints.length > 1 ? waypoints : [];
  return [start, { x: first.x, y: start.y }, ...between, { x: last.x, y: end.y }, end];
}
