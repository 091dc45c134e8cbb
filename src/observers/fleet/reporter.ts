import { step, type Subject } from '../../index.js';
import type { StatusInbox } from '../../slices/fleet/inbox.js';
import { destinationOf, listedParts, type RemoteSet } from '../../slices/fleet/moves.js';
import { deliveryOf } from '../../slices/fleet/records.js';
import { holdOf, isReported, reportOf, type Reach } from '../../slices/fleet/report.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { RemoteReport } from '../slices/remote-status.js';
import type { LiveSets } from './live-set.js';

/** Turns what agents have said about a set into a report for the status fold. With nothing new, it reads nothing. */
export function fleetReporter(
  sets: LiveSets,
  inbox: StatusInbox,
  reach: Reach,
): Subject<RemoteSet<ResourceSlice>, RemoteReport> {
  return step(
    'read remote state',
    async (set: RemoteSet<ResourceSlice>, { signal }): Promise<RemoteReport | undefined> => {
      if (!set.head || !destinationOf(set.head)) return undefined;
      const quiet = ![...listedParts(set).listed, set.head].some((slice) => inbox.newsOf(slice));
      const live = quiet && isReported(set, reach) ? undefined : await sets.read(set.head, signal);
      if (!live || !destinationOf(live.content.head)) return undefined;

      const { head, parts, missing } = live.content;
      const hold = holdOf({ head, parts: set.parts }, missing, reach);
      if (head.metadata.deletionTimestamp && !deliveryOf(head).to) return { head, parts, states: new Map(), hold };
      const report = reportOf(live.parcels, (slice) => {
        const news = inbox.newsOf(slice);
        return news?.type === 'status' ? news.remote : undefined;
      });
      return { head, parts, ...report, hold: hold ?? report.hold, syncing: report.syncing && !hold };
    },
  );
}
