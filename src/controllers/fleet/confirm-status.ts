import { filter, firstValueFrom, fromEvent, map, merge, takeUntil, tap, timer } from 'rxjs';
import type { Observable, SchedulerLike } from 'rxjs';
import type { ReceivedStatus } from '../../cloudevents/index.js';
import { keyOf } from '../../index.js';
import { headKeyOf } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { ClusterContact } from '../cluster-contact.js';
import { confirmationOf } from './rules/confirmation.js';
import { destinationOf, listedParts, type RemoteSet } from './rules/deliveries.js';

const probeTimeout = 5_000;

interface ProbeSources {
  store: { setAt(key: string): RemoteSet };
  /** The changes of the store's slices. */
  slices: Observable<{ object: ResourceSlice }>;
  source: {
    isSilent(cluster: string): boolean | undefined;
    probe(cluster: string, ids: readonly string[]): Observable<ReceivedStatus<unknown>>;
  };
  scheduler: SchedulerLike;
}

/**
 * Confirms a stored status by probing its cluster. The answers also reach the fleet graph, which stores what is new in
 * them.
 */
export function confirmByProbe({ store, slices, source, scheduler }: ProbeSources): ClusterContact {
  return {
    async confirm(head, signal) {
      const [key, cluster] = [keyOf(head.metadata), destinationOf(head)];
      const answers = new Map<string, ReceivedStatus<unknown>>();
      const verdict = (): boolean | undefined => confirmationOf(head, store.setAt(key), answers);
      if (!cluster || signal.aborted || source.isSilent(cluster) || verdict() === false) return false;

      const ids = [...listedParts(store.setAt(key)).listed, head].map(({ metadata }) => metadata.uid!);
      const verdicts = merge(
        source.probe(cluster, ids).pipe(tap((answer) => answers.set(answer.id, answer))),
        slices.pipe(filter(({ object }) => headKeyOf(object) === key)),
      ).pipe(
        map(verdict),
        filter((confirmed) => confirmed !== undefined),
        takeUntil(merge(timer(probeTimeout, scheduler), fromEvent(signal, 'abort'))),
      );
      return firstValueFrom(verdicts, { defaultValue: false });
    },
  };
}
