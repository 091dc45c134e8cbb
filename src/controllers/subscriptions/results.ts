import { isDeepStrictEqual } from 'node:util';
import { step, Subject, type Change, type Context, type KubeEvent } from '../../index.js';
import type { Subscription } from '../../types/olm/index.js';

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

/** Says when an install or upgrade is done, and when one begins to wait or to fail. */
export class SubscriptionEvents extends Subject<SubscriptionResult, KubeEvent> {
  constructor() {
    super('subscription Events');
  }

  protected handle({ subscription: object, previous }: SubscriptionResult, context: Context): void {
    const before = noteworthy(previous);
    // A version that has failed, and that a later hop is about to replace, was never installed.
    const failed = before.some(({ type }) => type === 'Warning') && object.status?.state !== 'AtLatestKnown';
    const fresh = noteworthy(object.status).filter((event) => !before.some(({ id }) => id === event.id));
    for (const { id, ...event } of fresh) {
      if (!failed || event.reason !== 'Installed') void this.emit({ ...event, object }, context);
    }
  }
}

/** What a status shows that deserves an Event. A message that is merely reworded keeps its `id`. */
function noteworthy(status: Subscription['status']): (Omit<KubeEvent, 'object'> & { id: string })[] {
  const { state, installedCSV, currentCSV, conditions = [] } = status ?? {};
  const events = conditions.flatMap(({ type, status, reason = type, message = '' }) => {
    const failure = type.endsWith('Failed') && type !== 'BundleUnpackFailed';
    const wait = type === 'InstallPlanPending' && reason !== 'Installing';
    if (status !== 'True' || !(failure || wait)) return [];
    return [
      {
        id: `${type} ${reason} ${currentCSV}`,
        type: failure ? ('Warning' as const) : ('Normal' as const),
        reason,
        message,
      },
    ];
  });
  const arrived = state === 'AtLatestKnown' || state === 'UpgradeAvailable' || currentCSV !== installedCSV;
  if (!installedCSV || !arrived) return events;
  return [
    { id: installedCSV, type: 'Normal', reason: 'Installed', message: `${installedCSV} is installed.` },
    ...events,
  ];
}
