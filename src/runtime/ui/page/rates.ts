import type { State } from '../protocol.js';

export type RatedVertex = State['vertices'][number] & { rate: number; errorRate: number };
export type RatedEdge = State['edges'][number] & { rate: number };

/** The vertices and edges of `now`, with their events a second since `then`. Both have the same wiring. */
export function withRates(then: State, now: State): { vertices: RatedVertex[]; edges: RatedEdge[] } {
  const seconds = (now.now - then.now) / 1000;
  const rate = (before: number, after: number): number => (seconds > 0 ? Math.max(0, after - before) / seconds : 0);
  return {
    vertices: now.vertices.map((vertex, index) => {
      const [before, after] = [then.vertices[index]!.counters, vertex.counters];
      const events = Math.max(rate(before.received, after.received), rate(before.emitted, after.emitted));
      return { ...vertex, rate: events, errorRate: rate(before.errors, after.errors) };
    }),
    edges: now.edges.map((edge, index) => ({ ...edge, rate: rate(then.edges[index]!.events, edge.events) })),
  };
}

export function wiringOf({ shown, vertices, edges }: State): string {
  return JSON.stringify([shown, vertices.map(({ id }) => id), edges.map(({ from, to, port }) => [from, to, port])]);
}
