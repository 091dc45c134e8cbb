import { step, type Subject } from '../../index.js';
import { canonicalJson } from '../../formats/digest.js';
import type { RemoteReport } from '../slices/remote-status.js';
import type { SetBundles, SetToReport } from './events.js';
import { statusesIn, type AgentStatus } from './rules/agent-status.js';
import type { SliceBundle } from './rules/bundle.js';
import { deletionProgress } from './rules/deletion.js';
import { hubHoldOf } from './rules/holds.js';
import { deliveryOf, fleetAnnotations, receiptOf, revisionOf, type Receipt } from './rules/records.js';
import { remoteState, type EntryReport } from './rules/remote-state.js';

/** Turns what agents have said about a set into a report for the slices' status fold. */
export function reportDelivery(): Subject<SetToReport & SetBundles, RemoteReport> {
  return step('report delivery', (set: SetToReport & SetBundles): RemoteReport => {
    const { head, missing, bundles } = set;
    const own = hubHoldOf(set, missing);
    const deleting = own && own.reason !== 'Deleting' ? undefined : deletionProgress(set, bundles);
    const hold = deleting?.hold ?? own;
    const isWithdrawn = head.metadata.deletionTimestamp && !deliveryOf(head).to;
    const reports = isWithdrawn ? [] : bundles.map((bundle) => reportOn(bundle, set.statuses));
    const failing = reports.some(({ slice, states = slice.status?.resources }) =>
      states?.some((state) => state.reconciliationError),
    );
    const receipts = reports.flatMap(({ slice, states, receipt }) =>
      states && receipt ? [[slice.metadata.name, { [fleetAnnotations.receipt]: canonicalJson(receipt) }] as const] : [],
    );
    return {
      head,
      parts: bundles.slice(0, -1).map(({ slice }) => slice),
      states: new Map(reports.flatMap(({ slice, states }) => (states ? [[slice.metadata.name, states]] : []))),
      annotations: new Map(receipts),
      errors: deleting?.errors ?? [],
      // The agent's hold would only repeat the entries' errors.
      hold: hold ?? (failing ? undefined : reports.find(({ receipt }) => receipt?.hold)?.receipt?.hold),
      syncing: !hold && reports.some(({ receipt }) => !receipt) && bundles.every(({ faults }) => faults.size === 0),
      urgent: reports.some(({ urgent }) => urgent),
    };
  });
}

interface SliceReport extends Pick<SliceBundle, 'slice'> {
  /** Absent if the stored states and receipt stand. */
  states?: EntryReport[];
  /** Absent until the agent has confirmed this revision. */
  receipt?: Receipt;
  /** The next step of the delivery, or whoever made the set, is waiting for it. */
  urgent?: boolean;
}

/** From the slice's new status, else as stored under a receipt, else not applied. */
function reportOn(bundle: SliceBundle, statuses: readonly AgentStatus[]): SliceReport {
  const { slice, entries, faults } = bundle;
  const [remote] = statusesIn('updated', slice, statuses);
  const stored = receiptOf(slice);
  if (faults.size > 0 || !(remote ?? stored)) {
    const waiting = 'the agent has not confirmed it';
    return { slice, states: entries.map((entry) => ({ reconciliationError: faults.get(entry), waiting })) };
  }
  if (!remote) return { slice, receipt: stored };

  const { cluster, id, hash, status, version } = remote;
  const { entries: reports, ...outcome } = remoteState(bundle, status, version);
  const receipt = { cluster, id, hash, revision: revisionOf(slice, deliveryOf(slice).policy), ...outcome };
  const isReady = !outcome.hold && [...reports.values()].every(({ ready }) => ready);
  const states = entries.map((entry) => reports.get(entry) ?? {});
  return { slice, states, receipt, urgent: isReady || (outcome.settled && !stored?.settled) };
}
