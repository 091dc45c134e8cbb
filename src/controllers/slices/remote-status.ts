import { keyOf, Subject, type Context, type StatusChange } from '../../index.js';
import { identityOf } from '../../slices/identity.js';
import { entryNameAt, listedIn } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import { wholeSet, type Outline, type SetStatus } from './rules/status.js';
import type { ResourceSlice, ResourceState } from '../../types/resource-slice.js';
import type { SetEvent } from './report.js';

/** All that is known about a set that is applied on another cluster. */
export interface RemoteReport {
  /** With their manifests. */
  head: ResourceSlice;
  parts: readonly ResourceSlice[];
  /** By the name of the slice. One that is left out keeps its stored states, if they describe it. */
  states: ReadonlyMap<string, readonly (ResourceState & { waiting?: string })[]>;
  hold?: Outline['hold'];
  /** Errors of no one entry. */
  errors?: readonly string[];
  /** By the name of the slice. They are written after the whole set's status has been. */
  annotations?: ReadonlyMap<string, Record<string, string>>;
  /** The set is on its way, so `Syncing` is true. */
  syncing?: boolean;
  /** Something waits for this status, so its write skips the throttle. */
  urgent?: boolean;
}

/** Folds a remote set's state as a local run's would be, and then leaves only its errors in memory. */
export class RemoteStatus extends Subject<RemoteReport, SetEvent> {
  constructor() {
    super('remote status');
  }

  protected handle(
    { head, parts, states, hold, errors = [], annotations, syncing, urgent = false }: RemoteReport,
    context: Context,
  ): void {
    const key = keyOf(head.metadata);
    const send = (change: StatusChange<SetStatus>): void =>
      void this.emit({ ...change, key, revision: head.metadata.generation! }, context);
    const names = new Set<string>();
    const failed = errors.length > 0 ? [wholeSet] : [];

    void this.emit({ type: 'forget', key }, context);
    if (errors.length > 0) send({ type: 'error', stage: 'deliver', object: wholeSet, message: errors.join('; ') });
    const slices = [...parts, head].map((slice) => {
      const { name, uid, generation } = slice.metadata;
      const trusted = slice !== head || readState(head).current;
      const entries = listedIn(slice).map(({ object, index, state: stored }) => {
        const id = object && !names.has(identityOf(object)) ? identityOf(object) : entryNameAt(name, index);
        const { reconciliationError, ...state } =
          (states.has(name) ? states.get(name)![index] : trusted ? stored : undefined) ?? {};
        names.add(id);
        send({ type: 'state', object: id, state });
        if (reconciliationError) {
          send({ type: 'error', stage: 'deliver', object: id, message: reconciliationError });
          failed.push(id);
        }
        return id;
      });
      return { name, uid, generation, entries, annotations: annotations?.get(name) };
    });
    send({ type: 'state', object: wholeSet, state: { slices, hold, urgent, delivering: syncing } });
    send({ type: 'finish', objects: [wholeSet, ...names] });

    if (failed.length === 0) return void this.emit({ type: 'forget', key }, context);
    send({ type: 'state', object: wholeSet, state: { slices: [], urgent: false } });
    send({ type: 'finish', objects: failed });
  }
}
