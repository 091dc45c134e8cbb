import { Recorder, VirtualTime } from '../../../src/testing/index.js';

/** A slice of the set `shop/app`, as the cache has it. Its UID is its name. */
export function slice(name: string, { delivery, receipt, annotations, ...metadata }: Record<string, unknown> = {}) {
  const confirmed = { cluster: delivery?.to, id: name, revision: '1', hash: 'stored', settled: true, ...receipt };
  return {
    apiVersion: 'eno.azure.io/v1',
    kind: 'ResourceSlice',
    metadata: {
      namespace: 'shop',
      name,
      uid: name,
      generation: 1,
      resourceVersion: '7',
      ...(delivery && { finalizers: ['weir.dev/fleet'] }),
      ...metadata,
      annotations: {
        ...(name === 'app' ? { 'weir.dev/cluster': 'east' } : { 'weir.dev/part-of': 'app' }),
        ...(delivery && { 'weir.dev/delivery': JSON.stringify(delivery) }),
        ...(receipt && { 'weir.dev/receipt': JSON.stringify(confirmed) }),
        ...annotations,
      },
    },
  };
}

export const delivered = { delivery: { to: 'east' }, receipt: {} };
export const deleted = { deletionTimestamp: '2026-01-01T00:00:00Z' };

export const withReason = (head, reason: string, message = '') => ({
  ...head,
  status: { observedGeneration: 1, conditions: [{ type: 'Ready', status: 'False', reason, message }] },
});

export const condition = (type: string, status = 'True', more = {}) => ({
  type,
  status,
  observedGeneration: 1,
  reason: '',
  message: '',
  ...more,
});

export const statusOf = (id: string, more = {}) => ({
  cluster: 'east',
  id,
  version: 1,
  hash: 'new',
  deleted: false,
  afterWithdrawal: false,
  metadata: {},
  status: { conditions: [condition('Applied')] },
  ...more,
});

export const gathered = (head, more = {}) => ({
  key: 'shop/app',
  head,
  parts: [],
  statuses: [],
  silent: new Map(),
  tooLarge: undefined,
  executor: {},
  crdDeleted: false,
  orphanRequested: false,
  partsWithRemovedObjects: [],
  ...more,
});

export const recorded = (head, more = {}) => gathered(head, { stages: [], attempts: [], ...more });

/** Gives one event to a vertex, and returns what it emitted and how that ended. */
export async function run(vertex, event) {
  const time = new VirtualTime();
  const { events } = vertex.to(new Recorder({ scheduler: time }));
  const outcome = vertex.notify(event);
  await time.advance();
  return { events, event: events[0], outcome: await outcome };
}
