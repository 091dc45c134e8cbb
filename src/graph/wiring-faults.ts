import { ConcurrencyLimit } from './concurrency-limit.js';
import { acknowledgesOnAcceptance } from './retried-edges.js';
import { findCycle, successors } from './topology.js';
import type { Vertex } from './vertex.js';

/** Every reason to refuse these vertices as a graph, by name. */
export function wiringFaults(vertices: readonly Vertex[]): string[] {
  const cycle = cycleFault(vertices);
  if (cycle) return [cycle];

  const loose = vertices.flatMap((vertex) => {
    const fault = vertex.looseEnd();
    return fault ? [`"${vertex.id}" ${fault}${adviceOn(vertex, fault)}`] : [];
  });
  return [...loose, ...gateFaults(vertices.filter(isLimit))];
}

function adviceOn({ role }: Vertex, fault: string): string {
  if (fault === 'has no input') return ' (lead an edge to it, with .to)';
  if (fault !== 'leads nowhere') return '';
  if (role === 'queue') return ' (follow it with .to(new CacheLookup(informer.cache)))';
  return ` (end it with ${role === 'lookup' ? '.reconcile(handler), or ' : ''}.to(observer(name, handler)))`;
}

export function cycleFault(vertices: readonly Vertex[]): string | undefined {
  const cycle = findCycle(vertices, successors);
  return cycle && `a cycle: ${cycle.map(({ id }) => id).join(' -> ')}`;
}

type Limit = ConcurrencyLimit<unknown>;

function isLimit(vertex: Vertex): vertex is Limit {
  return vertex instanceof ConcurrencyLimit;
}

/** Two branches that take the same gates in opposite orders would each hold what the other waits for. */
function gateFaults(limits: readonly Limit[]): string[] {
  const takenNext = (gate: object): object[] =>
    limits
      .filter((limit) => limit.gate === gate)
      .flatMap(limitsAwaitedBy)
      .map((limit) => limit.gate)
      .filter((next) => next !== gate);
  const cycle = findCycle<object>(
    limits.map(({ gate }) => gate),
    takenNext,
  );
  const names = limits.filter(({ gate }) => cycle?.includes(gate)).map(({ id }) => `"${id}"`);
  return cycle ? [`${names.join(', ')} take their gates in opposite orders, and could deadlock`] : [];
}

/** No gate is held past a vertex that acknowledges on acceptance. */
function limitsAwaitedBy(vertex: Vertex): Limit[] {
  return successors(vertex).flatMap((next) => {
    if (acknowledgesOnAcceptance(next)) return [];
    return isLimit(next) ? [next] : limitsAwaitedBy(next);
  });
}
