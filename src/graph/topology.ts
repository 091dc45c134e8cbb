import type { Vertex } from './vertex.js';

const neighbours = {
  upstream: (vertex: Vertex): Vertex[] => [...vertex.inputs].map((edge) => edge.from),
  downstream: (vertex: Vertex): Vertex[] => [...vertex.outputs].map((edge) => edge.to),
  connected: (vertex: Vertex): Vertex[] => [...neighbours.downstream(vertex), ...neighbours.upstream(vertex)],
};

/** The given vertices, and all that their edges lead to. */
export function reachable(from: Iterable<Vertex>, direction: keyof typeof neighbours): Set<Vertex> {
  const found = new Set(from);
  for (const vertex of found) for (const next of neighbours[direction](vertex)) found.add(next);
  return found;
}

/** Each vertex comes after all those that feed it. */
export function inEdgeOrder(vertices: Iterable<Vertex>): Vertex[] {
  const unplaced = new Set(vertices);
  const order: Vertex[] = [];
  const place = (vertex: Vertex): void => {
    if (!unplaced.delete(vertex)) return;
    neighbours.upstream(vertex).forEach(place);
    order.push(vertex);
  };
  [...unplaced].forEach(place);
  return order;
}

/** A path that ends where it began, if there is one. */
export function findCycle<T>(nodes: Iterable<T>, next: (node: T) => Iterable<T>): T[] | undefined {
  const acyclic = new Set<T>();
  const search = (from: Iterable<T>, path: T[]): T[] | undefined => {
    for (const node of from) {
      if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
      const cycle = acyclic.has(node) ? undefined : search(next(node), [...path, node]);
      if (cycle) return cycle;
      acyclic.add(node);
    }
  };
  return search(nodes, []);
}

export const successors = neighbours.downstream;
