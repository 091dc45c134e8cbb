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
const stack = { gap: 22, mostCards: 12, fromVertices: 20 };

/** A vertex's name without API groups, cut to fit a card: `Deployment.apps lookup` becomes `Deployment lookup`. */
function labelOf(id: string): string {
  const characters = [...id.replace(/\b([A-Z]\w+)(\.[a-z\d-]+)+/g, '$1')];
  return characters.length > card.characters
    ? `${characters.slice(0, card.characters - 1).join('')}…`
    : characters.join('');
}

/** Lays a graph out from left to right. In a large one, vertices that follow one another are stacked from top to bottom. */
export function layout(description: GraphDescription): Layout {
  const { vertices, edges } = description;
  const stacks = stacksOf(description);
  // Dagre keeps its nodes in plain objects, where a name such as `__proto__` is not safe.
  const numbers = new Map(stacks.flatMap((ids, index) => ids.map((id) => [id, String(index)])));
  const graph = new Dagre({ multigraph: true });
  const spacing = { nodesep: 10, edgesep: 4, ranksep: gap, marginx: 16, marginy: 16 };
  const whole = { rankdir: 'LR', ...spacing, width: 0, height: 0 };
  graph.setGraph(whole);

  // Dagre writes the centre of each node, and the path of each edge, into the objects that it is given.
  const nodes = stacks.map((ids, index) => {
    const widths = ids.map((id) => Math.ceil(labelOf(id).length * characterWidth) + card.padding);
    const height = ids.length * (card.height + stack.gap) - stack.gap;
    const box = { x: 0, y: 0, width: Math.max(card.minWidth, ...widths), height };
    graph.setNode(String(index), box);
    return { ids, box };
  });
  const lines = edges.map(({ from, to, port }, index) => {
    const room = port ? { width: port.length * 4, height: 12, labelpos: 'c' } : {};
    const line = { x: 0, y: 0, points: [] as Point[], ...room };
    if (numbers.get(from) !== numbers.get(to)) graph.setEdge(numbers.get(from)!, numbers.get(to)!, line, String(index));
    return { from, to, port, line };
  });
  if (vertices.length > 0) arrange(graph);

  // Cards of one column are made equally wide, so that edges run only in the gaps.
  const boxes = new Map(
    nodes.flatMap(({ ids, box: { x, y, height } }) => {
      const width = Math.max(...nodes.filter(({ box }) => box.x === x).map(({ box }) => box.width));
      const topOf = (index: number): number => y - height / 2 + index * (card.height + stack.gap);
      return ids.map((id, index) => [id, { x: x - width / 2, y: topOf(index), width, height: card.height }]);
    }),
  );
  return {
    width: Math.ceil(whole.width),
    height: Math.ceil(whole.height),
    vertices: vertices.map(({ id, role }) => ({ id, label: labelOf(id), role, ...boxes.get(id)! })),
    edges: lines.map(({ line, ...ends }) => {
      const [from, to] = [boxes.get(ends.from)!, boxes.get(ends.to)!];
      const points = line.points.length > 0 ? routeOf(from, line.points.slice(1, -1), to) : straightDown(from, to);
      const [before, after] = [points[Math.floor((points.length - 1) / 2)]!, points[Math.floor(points.length / 2)]!];
      return { ...ends, points, label: { x: (before.x + after.x) / 2, y: (before.y + after.y) / 2 } };
    }),
  };
}

/** A vertex goes below the one before it if each is the other's only neighbour on the main path. */
function stacksOf({ vertices, edges }: GraphDescription): string[][] {
  const isOnlyWay = ({ from, to }: (typeof edges)[number]): boolean =>
    edges.filter((edge) => edge.to === to || (edge.from === from && !edge.port)).length === 1;
  const joined = vertices.length < stack.fromVertices ? [] : edges.filter((edge) => !edge.port && isOnlyWay(edge));
  const below = new Map(joined.map(({ from, to }) => [from, to]));
  const tops = vertices.filter(({ id }) => !joined.some(({ to }) => to === id));
  return tops.flatMap(({ id }) => {
    const chain = [id];
    while (below.has(chain.at(-1)!)) chain.push(below.get(chain.at(-1)!)!);
    const count = Math.ceil(chain.length / stack.mostCards);
    return Array.from({ length: count }, (_, at) => chain.slice(at * stack.mostCards, (at + 1) * stack.mostCards));
  });
}

function straightDown(from: Box, to: Box): Point[] {
  const x = from.x + from.width / 2;
  return [
    { x, y: from.y + from.height },
    { x, y: to.y },
  ];
}

/** Leaves the middle of one card's right side, and enters the middle of the next one's left side, both level. */
function routeOf(from: Box, waypoints: Point[], to: Box): Point[] {
  const start = { x: from.x + from.width, y: from.y + from.height / 2 };
  const end = { x: to.x, y: to.y + to.height / 2 };
  const [first, last] = [waypoints[0]!, waypoints.at(-1)!];
  const between = waypoints.length > 1 ? waypoints : [];
  return [start, { x: first.x, y: start.y }, ...between, { x: last.x, y: end.y }, end];
}
