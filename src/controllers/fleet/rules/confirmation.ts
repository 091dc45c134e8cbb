import type { ReceivedStatus } from '../../../cloudevents/index.js';
import { canonicalJson } from '../../../formats/digest.js';
import { readState } from '../../../slices/state.js';
import type { ResourceSlice } from '../../../types/resource-slice.js';
import { destinationOf, listedParts, type RemoteSet } from './deliveries.js';
import { receiptOf } from './records.js';

/** The latest status of each slice since the cluster was asked, by the slice's UID. */
export type Answers = ReadonlyMap<string, Pick<ReceivedStatus<unknown>, 'version' | 'hash'>>;

/**
 * Whether the answers bear out what `claimed`, a head that someone has read, says about its set. Undefined while an answer
 * is missing or has no receipt: a receipt is written after the status, so only then is it known what the answer means.
 */
export function confirmationOf(claimed: ResourceSlice, stored: RemoteSet, answers: Answers): boolean | undefined {
  const { head } = stored;
  const { listed, missing } = listedParts(stored);
  if (!head || missing.length > 0 || !readState(head).current || claimOf(head) !== claimOf(claimed)) return false;
  const isBorneOut = (slice: ResourceSlice): boolean => {
    const [receipt, answer] = [receiptOf(slice), answers.get(slice.metadata.uid!)];
    if (!receipt || !answer || receipt.cluster !== destinationOf(head)) return false;
    return answer.version === slice.metadata.generation && answer.hash === receipt.hash;
  };
  return [...listed, head].every(isBorneOut) || undefined;
}

/** Without the conditions' times, which a head from the server has and a cached one lacks. */
function claimOf(head: ResourceSlice): string {
  const { uid, generation } = head.metadata;
  const { ready, reason } = readState(head);
  return canonicalJson({ uid, generation, cluster: destinationOf(head), ready, reason });
}
