import { isDeepStrictEqual } from 'node:util';
import { step, type Change, type KubeEvent, type Subject } from '../../index.js';
import { belongsToEno, isPart } from '../../slices/set.js';
import { failureReasons, readState, type SetState } from '../../slices/state.js';
import type { ResourceSlice } from '../../types/resource-slice.js';

/** A change in what a head's stored status says. */
export interface SetResult {
  readonly head: ResourceSlice;
  readonly state: SetState;
  readonly previous: SetState;
}

/** Follows the stored status, so a result never says more than `kubectl get` does, and a restart repeats none. */
export function setResults(isLeading: () => boolean): Subject<Change<ResourceSlice>, SetResult> {
  return step('set results', (change: Change<ResourceSlice>): SetResult | undefined => {
    const head = change.object;
    if (change.type !== 'updated' || isPart(head) || belongsToEno(head) || !isLeading()) return undefined;
    const [state, previous] = [readState(head), readState(change.old)];
    return state.current && !isDeepStrictEqual(state, previous) ? { head, state, previous } : undefined;
  });
}

const transientReasons = new Set(['Progressing', 'NotReady', 'Deleting']);
const warningReasons = new Set([...failureReasons, 'MissingParts']);

/** An Event for a set that has become ready, has a new error, or is held. The steps on the way get none. */
export function setEvents(): Subject<SetResult, KubeEvent> {
  return step('set Events', ({ head, state, previous }: SetResult): KubeEvent | undefined => {
    const { reason, message, errors } = state;
    const isNews = reason !== previous.reason || errors.some((error) => !previous.errors.includes(error));
    if (!isNews || (transientReasons.has(reason) && errors.length === 0)) return undefined;
    return {
      object: head,
      type: warningReasons.has(reason) || errors.length > 0 ? 'Warning' : 'Normal',
      reason,
      message,
    };
  });
}
