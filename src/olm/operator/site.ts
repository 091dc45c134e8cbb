import compare from 'semver/functions/compare.js';
import { identityOf } from '../../slices/identity.js';
import { isPaused } from '../../slices/set.js';
import { annotations } from '../names.js';
import { Refusal } from '../refusal.js';
import { convertedCrds } from '../render/webhooks.js';
import type { Version } from '../resolve/channel.js';
import { dependenciesOf, type Dependencies } from '../resolve/dependencies.js';
import { offerOf, type Feed, type Offer } from '../resolve/offers.js';
import type { Release } from '../resolve/requirements.js';
import { inputsDigest } from './assemble.js';
import type { Change } from './changes.js';
import { healthOf, type Health, type Patience } from './health.js';
import { chooseHop, inputsFor, optionsFor, prepare, prepareOffer, type Bench, type Hop, type Prepared } from './hop.js';
import { isDeleted, type Installed, type Site } from './operator.js';
import { isApproved } from './plans.js';
import { dependencySubscription, failedDependency } from './subscriptions.js';

/** Where one site stands, and what to write for it now. */
export interface Progress extends Site {
  health?: Health;
  paused?: boolean;
  /** The hop that is next, whether or not it starts now. */
  hop?: Hop & { approved: boolean; planned: boolean };
  /** A version that will follow once the installed one has succeeded. */
  queued?: Offer;
  /** An operator that cannot do with any version that is on offer. */
  heldBy?: Release;
  /** Why no next version could be chosen. */
  unresolved?: Refusal;
  /** Why the installed version cannot follow a change to its Subscription or OperatorGroup. */
  stale?: Refusal;
  /** Why a dependency that the hop waits for is not coming. */
  blocked?: Refusal;
  /** A read that failed, and may work next time. */
  fault?: Error;
  /** Whether nothing can be said until a catalog has loaded. */
  undecided?: boolean;
  changes: Change[];
  renewAt?: number;
}

export interface Course {
  /** Absent when there is no Subscription, or its package cannot be found. The installed version is still looked after. */
  readonly feed: Feed | undefined;
  /** The highest version that the operator has anywhere. */
  readonly known: Version | undefined;
  readonly patience: Patience;
}

export async function advance(bench: Bench, course: Course): Promise<Progress> {
  const { operator, site, now } = bench;
  const { head, installed, cluster } = site;
  const progress: Progress = { ...site, changes: [] };
  if (head && isDeleted(head)) return progress;
  progress.paused = [operator.subscription, head].some((object) => object && isPaused(object));
  progress.health = installed && healthOf(operator, cluster, installed, { now, patience: course.patience });

  if (course.feed) await moveOn(bench, course.feed, course.known, progress).catch(noteIn(progress, 'unresolved'));
  // A dependency may be in a catalog that is still loading.
  progress.undecided ||= progress.unresolved !== undefined && isLoading(bench);
  const moving = progress.changes.some((change) => 'action' in change);
  if (installed && !moving && !progress.paused)
    await maintain(bench, installed, course.feed, progress).catch(noteIn(progress, 'stale'));
  return progress;
}

/**
 * Readies a site for the deletion of its set. The hub cannot reach a CRD on another cluster once the set has gone, so
 * there the set itself first turns conversion off, and the resources stay readable.
 */
export async function retire(bench: Bench): Promise<Progress & { retired: boolean }> {
  const { cluster, head, installed } = bench.site;
  const progress: Progress = { ...bench.site, changes: [] };
  if (!cluster || !installed || isDeleted(head!) || convertedCrds(installed.recipe.blueprint).length === 0)
    return { ...progress, retired: true };
  await maintain({ ...bench, retiring: true }, installed, undefined, progress).catch(noteIn(progress, 'stale'));
  if (progress.fault) throw progress.fault;
  const heard = installed.state.applied || installed.state.reason === 'Failed';
  return { ...progress, retired: progress.changes.length === 0 && (heard || progress.stale !== undefined) };
}

function noteIn(progress: Progress, field: 'unresolved' | 'stale'): (error: unknown) => void {
  return (error) => {
    if (error instanceof Refusal) progress[field] = error;
    else progress.fault ??= error as Error;
  };
}

function isLoading({ operator }: Bench): boolean {
  return operator.catalogs.some(({ settled }) => !settled);
}

/** Chooses the next hop, and starts it if it is approved and its dependencies are there. */
async function moveOn(bench: Bench, feed: Feed, known: Version | undefined, progress: Progress): Promise<void> {
  const { operator, site } = bench;
  const installed = site.installed?.release;
  const { offers, heldBy } = optionsFor(bench, feed, known);
  progress.heldBy = heldBy;

  if (offers.length === 0 || progress.paused || progress.health?.settled === false) {
    progress.queued = offers[0];
    // A dependency that has been removed since is brought back.
    const current =
      installed?.requires.length && !progress.paused && !isLoading(bench) && offerOf(feed, installed.name);
    if (current) subscribe(bench, dependenciesOf(current, operator.neighbourhood(site.cluster)), progress);
    return;
  }
  const hop = await chooseHop(bench, feed, offers, (installed ?? known)?.name);
  const { offer, dependencies, outcome } = hop;
  // Only the best offer, with dependencies from its own catalog, is sure not to lose to a catalog that is loading.
  progress.undecided =
    isLoading(bench) &&
    (offer !== offers[0] || dependencies.missing.some(({ source }) => source.uid !== offer.source.uid));
  if (progress.undecided) return;

  // What another cluster has already reached, or what is on record as installed, was approved then.
  const lagging =
    installed && known && installed.name !== known.name && compare(offer.record.version, known.version) < 0;
  const planned = !lagging && offer.record.name !== known?.name;
  const approved = !planned || isApproved(operator, offer.record.name);
  progress.hop = { ...hop, approved, planned };
  if (!approved || outcome instanceof Refusal) return;
  subscribe(bench, dependencies, progress);
  if (dependencies.awaited.length === 0) return write(bench, outcome, progress);
  progress.blocked = failedDependency(offer.record.name, dependencies.awaited, operator.neighbourhood(site.cluster));
}

/** Keeps the installed version in step with its config, its OperatorGroup and its certificates. */
async function maintain(
  bench: Bench,
  { release, recipe, state }: Installed,
  feed: Feed | undefined,
  progress: Progress,
): Promise<void> {
  // A version that works is never fetched again. One that fails may have been published again, mended.
  const damaged = state.reason === 'MissingParts';
  const offer = (damaged || progress.health?.failure) && feed && offerOf(feed, release.name);
  const mended = offer && (await prepareOffer(bench, offer, recipe.replaces).catch(() => undefined));
  if (mended && !(mended instanceof Refusal) && (damaged || mended.recipe.content !== recipe.content))
    return write(bench, mended, progress);

  const head = bench.site.head!;
  const { inputs, certificates } = inputsFor(bench, recipe.blueprint);
  progress.renewAt = certificates.renewAt;
  if (certificates.due.length > 0) return issue(bench, certificates.due, progress);
  if (inputsDigest(inputs) === head.metadata.annotations?.[annotations.inputs]) return;

  const fromBundle = new Set(recipe.objects.filter(({ shipped }) => shipped).map(identityOf));
  const shipped = (await bench.read.manifests(head)).filter((manifest) => fromBundle.has(identityOf(manifest)));
  const { blueprint, content, source, replaces } = recipe;
  write(bench, prepare(bench, { release, shipped, blueprint, content, source, replaces }), progress);
}

function subscribe({ operator }: Bench, { missing }: Dependencies, progress: Progress): void {
  progress.changes.push(...missing.map((offer) => dependencySubscription(operator, offer)));
}

/** The set waits for the next run if a certificate is due, since it has to name that certificate's authority. */
function write(bench: Bench, { set, certificates }: Prepared, progress: Progress): void {
  if (certificates.due.length > 0) issue(bench, certificates.due, progress);
  else progress.changes.push({ action: 'write set', set, replacing: bench.site.head });
}

function issue({ operator: { scope } }: Bench, due: Prepared['certificates']['due'], progress: Progress): void {
  const serviceAccount = scope instanceof Refusal ? undefined : scope.serviceAccount;
  for (const request of due)
    progress.changes.push({ action: 'issue certificate', request: { ...request, serviceAccount } });
}
