import { resourceExtensions } from '../codec.js';
import type { ResourceAddress } from './messages.js';
import type { Outgoing } from './store.js';

/** Why a resource is being sent, where that changes what is sent or what silence means. */
export type Cause = 'resync' | 'reset' | 'liveness' | undefined;

interface SpecEvent {
  kind: string;
  extensions: Record<string, string>;
  data?: unknown;
}

export function specEvents(
  { cluster, id }: ResourceAddress,
  outgoing: Outgoing<unknown>,
  cause: Cause,
  date: number,
): SpecEvent[] {
  const { version, metadata } = outgoing;
  const extensions = resourceExtensions(cluster, id, version, metadata);
  if (!('spec' in outgoing)) {
    return [
      { kind: 'spec.delete_request', extensions: { ...extensions, deletiontimestamp: new Date(date).toISOString() } },
    ];
  }
  const action = cause === 'resync' ? 'resync_response' : version > 1 ? 'update_request' : 'create_request';
  const event = { kind: `spec.${action}`, extensions, data: outgoing.spec };
  // An agent drops a version below its own, which a store restored from a snapshot has. Version 0 makes it start again.
  return cause === 'reset' ? [{ ...event, extensions: resourceExtensions(cluster, id, 0, metadata) }, event] : [event];
}
