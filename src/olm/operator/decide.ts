import type { Subscription } from '../../types/olm/index.js';
import { orRefusal, Refusal } from '../refusal.js';
import { feedOf, findSource, type Feed } from '../resolve/offers.js';
import type { Change } from './changes.js';
import { csvChanges, restoreAt } from './csvs.js';
import { formerScope } from './group.js';
import type { Clock } from './health.js';
import { clustersOf, isDeleted, newest, siteOf, versionOf, type Operator, type Site } from './operator.js';
import { plansFor, stalePlans } from './plans.js';
import type { Readers } from './readers.js';
import { leftovers, removalOf, uninstall } from './removal.js';
import { advance, retire, type Progress } from './site.js';
import { pauses, subscriptionFinalizers } from './subscriptions.js';

/** Where an operator stands, and the writes that take it one step on. */
export interface Decision {
  readonly operator: Operator;
  readonly sites: readonly Progress[];
  readonly feed: Feed | undefined;
  /** Why the Subscription leads to no package. */
  readonly unresolved: Refusal | undefined;
  /** Whether the Subscription's status has to wait for a catalog's first load. */
  readonly undecided: boolean;
  /**
   * In order, up to the first that fails. Each is decided from what is stored, never from an earlier run, so a
   * controller that is cut off after any of them carries on from there.
   */
  readonly changes: readonly Change[];
  /** When time alone may change the decision. */
  readonly recheckAt: number;
}

/** What a Subscription asks for, as far as that can be told. */
interface Request {
  clusters?: (string | undefined)[];
  feed?: Feed;
  unresolved?: Refusal;
  loading?: boolean;
}

/** A cluster's version changes with no event to say so. */
const refusalLife = 10 * 60_000;

export async function decide(stored: Operator, read: Readers, { now, patience }: Clock): Promise<Decision> {
  const present = stored.heads.map(siteOf);
  const operator = stored.groups.length > 0 ? stored : { ...stored, scope: formerScope(present) };
  const { subscription, namespace, groups } = operator;
  const {
    clusters,
    feed,
    unresolved,
    loading = false,
  } = subscription ? requestOf(subscription, operator) : ({} as Request);
  const named: Site[] =
    clusters?.map((cluster) => present.find((site) => site.cluster === cluster) ?? { cluster }) ?? present;
  const removal = removalOf(operator, present, named);
  const wanted = named.filter((site) => !removal.sites.includes(site));
  const known =
    newest(present.flatMap(({ installed }) => installed?.release ?? [])) ??
    newest(operator.csvs.filter((csv) => !isDeleted(csv)).map(versionOf));

  const sites = await Promise.all(
    wanted.map((site) => advance({ operator, site, read, now }, { feed, known, patience })),
  );
  const retiring = await Promise.all(removal.sites.map((site) => retire({ operator, site, read, now })));
  const undecided = loading || sites.some((site) => site.undecided);
  const hops = sites.flatMap(({ hop }) => hop ?? []);
  const resolved =
    feed && !undecided && !sites.some((site) => site.unresolved || site.fault || site.queued || site.paused);
  const writes = sites.flatMap(({ changes }) => changes);
  const others = present.filter((site) => !wanted.includes(site));
  const finalizers = subscriptionFinalizers(operator);

  // Only the first stage that has changes is taken, since the later ones were decided on what those will alter.
  const stages: Change[][] = [
    [...(subscription ? finalizers : []), ...pauses(operator)],
    [
      ...retiring.flatMap(({ changes }) => changes),
      ...uninstall(
        operator,
        removal,
        retiring.filter(({ retired }) => retired),
      ),
    ],
    [
      ...(undecided || writes.length > 0 ? [] : leftovers(operator, [...sites, ...others])),
      ...csvChanges(operator, present, now),
      ...stalePlans(operator, known, resolved ? hops.map(({ offer }) => offer.record.name) : undefined),
      ...plansFor(
        operator,
        hops.flatMap(({ planned, offer }) => (planned ? offer : [])),
      ),
      ...(writes.length > 0 ? [{ action: 'confirm groups', namespace, groups } as const, ...writes] : []),
    ],
    finalizers,
  ];
  const times = [
    ...sites.flatMap(({ health, renewAt }) => [health?.recheckAt ?? Infinity, renewAt ?? Infinity]),
    ...hops.map(({ outcome }) => (outcome instanceof Refusal ? now + refusalLife : Infinity)),
    ...operator.csvs.map(restoreAt).filter((time) => time > now),
  ];
  return {
    operator,
    sites,
    feed,
    unresolved,
    undecided,
    changes: stages.find(({ length }) => length > 0) ?? [],
    recheckAt: Math.min(...times),
  };
}

function requestOf(subscription: Subscription, { catalogs }: Operator): Request {
  const clusters = orRefusal(() => clustersOf(subscription));
  if (clusters instanceof Refusal) return { unresolved: clusters };
  if (findSource(subscription, catalogs)?.settled === false) return { clusters, loading: true };
  const feed = orRefusal(() => feedOf(subscription, catalogs));
  return feed instanceof Refusal ? { clusters, unresolved: feed } : { clusters, feed };
}
