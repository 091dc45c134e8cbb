import type { RetrySafety } from './operators/retry-safety.js';

/** What these rules need of a vertex. */
export interface WiredVertex {
  readonly id: string;
  readonly role: string;
  readonly inputs: Iterable<WiredEdge>;
  readonly outputs: Iterable<WiredEdge>;
}

/** What they need of an edge. */
export interface WiredEdge {
  readonly from: WiredVertex;
  readonly to: WiredVertex;
  readonly port: string | undefined;
  readonly retrySafety: RetrySafety;
}

const retrying = new Set(['queue', 'buffer']);
const accepting = new Set([...retrying, 'fold']);

/** Whether a vertex acknowledges an event when it accepts it, so that no sender hears how the work behind it ends. */
export function acknowledgesOnAcceptance({ role }: Pick<WiredVertex, 'role'>): boolean {
  return accepting.has(role);
}

/** Whether a queue or a buffer waits on this edge, and sends an event down it again if that fails. */
export function isRetried(edge: WiredEdge): boolean {
  return awaitedTogether(edge, 'from', 'inputs').some(({ from, port }) => retrying.has(from.role) && !port);
}

/** Why a new edge must be refused: it has operators that would lose a retry, or it leads retries to such an edge. */
export function retryFault(edge: WiredEdge): string | undefined {
  if (!isRetried(edge)) return undefined;
  for (const { from, to, retrySafety } of awaitedTogether(edge, 'to', 'outputs'))
    if (retrySafety.type === 'unsafe' && !acknowledgesOnAcceptance(to))
      return (
        `The edge from "${from.id}" to "${to.id}" is behind a queue or a buffer, where RxJS's ${retrySafety.operator} ` +
        'could lose the retry of a failure. Move it to an edge that leads into a queue, or use a step.'
      );
  return undefined;
}

/** An edge, and those before or behind it, as far as a vertex that acknowledges on acceptance. */
function awaitedTogether(edge: WiredEdge, end: 'from' | 'to', beyond: 'inputs' | 'outputs'): WiredEdge[] {
  const found = new Set([edge]);
  for (const { [end]: vertex } of found)
    if (!acknowledgesOnAcceptance(vertex)) for (const next of vertex[beyond]) found.add(next);
  return [...found];
}
