import { isDeepStrictEqual } from 'node:util';
import { step, Subject, type Change, type Context, type KubeEvent } from '../../index.js';
import type { Subscription } from '../../types/olm/index.js';
import { needsPerson } from '../health/conditions.js';

/** A change of a Subscription's stored status. */
export interface SubscriptionResult {
  /** With its new status. */
  readonly subscription: Subscription;
  readonly previous: Subscription['status'];
}

/** Passes on changes of status while this process is their writer. A first list holds no change, so a restart emits nothing. */
export function subscriptionChanges(isWriter: () => boolean): Subject<Change<Subscription>, SubscriptionResult> {
  return step('subscription changes', (change: Change<Subscription>) =>
    change.type === 'updated' &&
    change.object.status &&
    isWriter() &&
    !isDeepStrictEqual(change.old.status, change.object.status)
      ? { subscription: change.object, previous: change.old.status }
      : undefined,
  );
}

/** Says when an install or upgrade is done, and when one begins to wait or to fail, or is undone. */
export class SubscriptionEvents extends Subject<SubscriptionResult, KubeEvent> {
  constructor() {
    super('subscription Events');
  }

  protected handle({ subscription: object, previous }: SubscriptionResult, context: Context): void {
    const before = noteworthy(previous);
    // A version that has failed, and that a later hop is about to replace, was never installed.
    const failed = before.some(({ isFailure }) => isFailure) && object.status?.state !== 'AtLatestKnown';
    const fresh = noteworthy(object.status).filter((event) => !before.some(({ id }) => id === event.id));
    for (const { id, isFailure, ...event } of fresh) {
      if (!failed || event.reason !== 'Installed') void this.emit({ ...event, object }, context);
    }
  }
}

/** The reasons of a held rollout that time alone will not lift. */
const halts = ['RolloutHalted', 'ClusterSilent', 'EmptyFirstWave'];
/** One hold may show in several of these, and gets its Event from the first. */
const holdTypes = ['InvalidAnnotation', 'RolloutHeld', 'InstallPlanPending'];

interface Noteworthy extends Omit<KubeEvent, 'object'> {
  readonly id: string;
  readonly isFailure?: boolean;
}

/** What a status shows that deserves an Event. A message that is merely reworded keeps its `id`. */
function noteworthy(status: Subscription['status']): Noteworthy[] {
  const { state, installedCSV, currentCSV, conditions = [] } = status ?? {};
  const raised = conditions.filter((each) => each.status === 'True');
  const firstWith = (reason: string): string | undefined =>
    holdTypes.find((type) => raised.some((each) => each.type === type && (each.reason ?? type) === reason));
  const events = raised.flatMap(({ type, reason = type, message = '' }): Noteworthy | [] => {
    // InstallPlanFailed repeats this one.
    if (type === 'BundleUnpackFailed') return [];
    if (type.endsWith('Failed'))
      return { id: `${type} ${reason} ${currentCSV}`, type: 'Warning', reason, message, isFailure: true };
    // A second rollback, or a second mistake, shows only in the message.
    if (needsPerson({ type }) || type === 'UnknownAnnotation')
      return { id: `${type} ${message}`, type: 'Warning', reason, message };
    if (reason === 'Installing' || type !== firstWith(reason)) return [];
    const isHalt = type === 'RolloutHeld' && halts.includes(reason);
    return { id: `hold ${reason} ${currentCSV}`, type: isHalt ? 'Warning' : 'Normal', reason, message };
  });
  const arrived = state === 'AtLatestKnown' || state === 'UpgradeAvailable' || currentCSV !== installedCSV;
  if (!installedCSV || !arrived) return events;
  return [
    { id: installedCSV, type: 'Normal', reason: 'Installed', message: `${installedCSV} is installed.` },
    ...events,
  ];
}
