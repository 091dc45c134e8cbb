import { isPaused } from '../../slices/set.js';
import { orRefusal, Refusal } from '../refusal.js';
import { feedOf, findSource, type Feed } from '../resolve/offers.js';
import type { Change } from './changes.js';
import { csvChanges } from './csvs.js';
import type { Clock } from './health.js';
import { clustersOf, isDeleted, newest, siteOf, versionOf, type Operator, type Site } from './operator.js';
import { plansFor, stalePlans } from './plans.js';
import type { Readers } from './readers.js';
import { leftovers, uninstalls } from './removal.js';
import { advance, type Progress } from './site.js';
import { pauses, subscriptionFinalizers } from './subscriptions.js';

/** Where an operator stands, and the writes that take it one step on. */
export interface Decision {
  readonly operator: Operator;
  readonly sites: readonly Progress[];
  readonly feed?: Feed | undefined;
  /** Why the Subscription leads to no package. */
  readonly unresolved?: Refusal | undefined;
  /** Whether the Subscription's status has to wait for a catalog's first load. */
  readonly undecided: boolean;
  /**
   * In order, up to the first that fails. Each is decided from what is stored, never from an earlier run, so a
   * controller that is cut off after any of them carries on from there.
   */
  readonly changes: readonly Change[];
}

export async function decide(operator: Operator, read: Readers, { now, patience }: Clock): Promise<Decision> {
  const { subscription, catalogs } = operator;
  const present = operator.heads.map(siteOf);
  const loading = subscription !== undefined && findSource(subscription, catalogs)?.settled === false;
  const clusters = subscription && orRefusal(() => clustersOf(subscription));
  const found =
    clusters instanceof Refusal
      ? clusters
      : subscription && !loading
        ? orRefusal(() => feedOf(subscription, catalogs))
        : undefined;
  const [feed, unresolved] = found instanceof Refusal ? [undefined, found] : [found, undefined];

  const wanted: Site[] = Array.isArray(clusters)
    ? clusters.map((cluster) => present.find((site) => site.cluster === cluster) ?? { cluster })
    : present;
  const dropped = present.filter((site) => !wanted.includes(site));
  const known =
    newest(present.flatMap(({ installed }) => installed?.release ?? [])) ??
    newest(operator.csvs.filter((csv) => !isDeleted(csv)).map(versionOf));

  // A change to a pause or a removal goes alone: anything else would be decided on sets that are about to change.
  const paused = pauses(operator);
  const removal = paused.length > 0 || isHeld(operator) ? [] : uninstalls(operator, present, dropped);
  const busy = paused.length + removal.length > 0;
  const sites = await Promise.all(
    wanted.map((site) => advance({ operator, site, read, now }, { feed, known, patience })),
  );
  const undecided = loading || sites.some((site) => site.undecided);
  const decision = { operator, sites, feed, unresolved, undecided };
  const remains =
    operator.heads.length + operator.csvs.length + operator.certificates.length + operator.convertedCrds.length > 0;
  const finalizers = subscriptionFinalizers(operator, !subscription && remains);
  if (busy) return { ...decision, changes: [...paused, ...removal] };

  const hops = sites.flatMap(({ hop }) => hop ?? []);
  const resolved =
    feed &&
    !undecided &&
    sites.every(({ unresolved, fault, paused, queued }) => !unresolved && !fault && !paused && !queued);
  const everySite = [...sites, ...dropped.map((site) => ({ ...site, changes: [] }))];
  return {
    ...decision,
    changes: [
      ...(subscription ? finalizers : []),
      ...stalePlans(operator, known, resolved ? hops.map(({ offer }) => offer.record.name) : undefined),
      ...plansFor(
        operator,
        hops.filter(({ planned }) => planned).map(({ offer }) => offer),
      ),
      ...sites.flatMap(({ changes }) => changes),
      ...(undecided ? [] : leftovers(operator, everySite)),
      ...csvChanges(operator, present),
      ...(subscription ? [] : finalizers),
    ].filter((change) => !('action' in change && change.action === 'delete' && isDeleted(change.object))),
  };
}

/** A paused Subscription gives up no cluster. */
function isHeld({ subscription }: Operator): boolean {
  return subscription !== undefined && isPaused(subscription);
}
