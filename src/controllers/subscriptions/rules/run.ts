import { Refusal } from '../../../olm/refusal.js';
import type { Version } from '../../../olm/resolve/channel.js';
import type { Dependencies } from '../../../olm/resolve/dependencies.js';
import type { Offer, SubscribedPackage } from '../../../olm/resolve/offers.js';
import type { Release } from '../../../olm/resolve/requirements.js';
import type { SliceSet } from '../../../slices/set.js';
import type { SubscriptionConfig } from '../../../types/olm/index.js';
import type { Hold, KubeObject, Secret, Unstructured, Verdict, Write, Written } from '../../../index.js';
import type { FailedRevision, OperatorRevision } from '../rollout/history.js';
import type { Wave } from '../rollout/waves.js';
import type { Takeover } from '../takeover/decide.js';
import type { Certificates } from './certificates.js';
import type { Scope } from './group.js';
import type { Health } from './health.js';
import type { ClusterInstall, Operator } from './operator.js';
import type { RenderRecord } from './records.js';
import type { UndatedCondition } from './status/report.js';

/** The event that flows from `place` to the end of the graph. Each vertex emits a copy with its own findings added. */
export interface OperatorRun {
  readonly operator: Operator;
  /** Absent when there is no Subscription, or its package cannot be found. What is installed is still looked after. */
  readonly subscribed?: SubscribedPackage | undefined;
  /** Why the Subscription leads to no package. */
  readonly unresolved?: Refusal | undefined;
  /** The highest version that the operator has in use. */
  readonly highest?: Version | undefined;
  /** The clusters that the operator should be on. */
  readonly clusters: readonly ClusterState[];
  /** The clusters that it is being uninstalled from. */
  readonly leaving: readonly ClusterState[];
  /** The deleted Subscriptions and ClusterServiceVersions that ask for that. */
  readonly removalRequests: readonly KubeObject[];
  /** The sets that may be written, best first. `choose hop` moves the chosen ones to their clusters. */
  readonly candidates: readonly Candidate[];
  /** Present while the operator is being taken over from OLM. `waiting` if there is nothing to decide just now. */
  readonly takeover?: Takeover | 'waiting';
  /** The writes that put back the installed version's provided objects. */
  readonly repairs?: readonly Write[] | undefined;
  /** Writes that vertices ask for, which wait for no other and hold up none. */
  readonly writes?: readonly Write[] | undefined;
  /** Annotations for the InstallPlans that this run makes for its hops. */
  readonly planAnnotations?: Readonly<Record<string, string>> | undefined;
  /** Conditions that vertices add to the Subscription's status, each of a type of its own. */
  readonly conditions?: readonly UndatedCondition[] | undefined;
}

/** A run, with the writes that take its operator one step on. */
export interface PlannedRun extends OperatorRun {
  readonly stages: readonly (readonly Write[])[];
  /** Whether the writes install something, and whether they uninstall something. Either needs `confirm operator`. */
  readonly installs: boolean;
  readonly uninstalls: boolean;
  /** Why the server could not be asked. There are then no writes. */
  readonly error?: Error;
}

/** Where the operator stands on one cluster. */
export interface ClusterState extends ClusterInstall {
  /** The labels of its ClusterProfile, if it has one. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** Whether it keeps an operator that the Subscription no longer asks for there. It takes no part in a rollout. */
  readonly unselected?: boolean | undefined;
  /** The InstallPlan that has to be approved before the operator is installed there, or uninstalled. */
  readonly awaitedPlan?: string | undefined;
  readonly health?: Health | undefined;
  readonly paused?: boolean | undefined;
  /** Whether its set has to turn conversion webhooks off, ahead of an uninstall. */
  readonly retiring?: boolean | undefined;
  /** Where it stands in a rollout, if the Subscription has waves. */
  readonly wave?: Wave | undefined;
  /** The version that a cluster with no set starts at. An established one runs in its own wave or a later one. */
  readonly joinAt?: (Version & { readonly isEstablished: boolean }) | undefined;
  /** The first of these that applies takes the place of the Subscription's config. */
  readonly heldConfigs?: readonly HeldConfig[] | undefined;
  /** Whether its wave lets it take a changed config now. */
  readonly takesConfig?: boolean | undefined;
  /** The earlier versions that it may go back to, best first. */
  readonly downgrades?: readonly Offer[] | undefined;
  /** The way back from a revision that has failed. Unless something stops it, it is the `update` too. */
  readonly rollback?: Candidate | undefined;
  /** The digest of the installed bundle's saved copy, if its hop needs one. */
  readonly saved?: string | undefined;
  /** The next version, whether or not it may start now. */
  readonly hop?: HopCandidate | undefined;
  /** What its hop would change, as text, while the hop's InstallPlan waits. */
  readonly summary?: string | undefined;
  /** The installed version, rendered again because something that went into it has changed. */
  readonly update?: Candidate | undefined;
  /** The certificates that were just issued, for the hop or the update. */
  readonly secrets?: readonly Secret[] | undefined;
  /** A version that follows once the installed one has succeeded, or the pause has ended. */
  readonly queued?: Offer | undefined;
  /** Dependencies of the installed version that have been removed since. */
  readonly lostDependencies?: readonly Offer[] | undefined;
  /** Why there is no upgrade, though the installed version is not the one that the Subscription asks for. */
  readonly noUpgrade?: Hold | undefined;
  /** Why no next version could be chosen. */
  readonly unresolved?: Refusal | undefined;
  /** A read that failed, and may work next time. */
  readonly error?: Error | undefined;
  /** Whether nothing can be said until a catalog has loaded. */
  readonly undecided?: boolean | undefined;
  /** The date at which a certificate has to be renewed. */
  readonly renewAt?: number | undefined;
  /** Why the installed version, published again with other content, is not applied. */
  readonly heldFix?: Hold | undefined;
  /** The date at which time alone may let it, or one of its candidates, go on. */
  readonly recheckAt?: number | undefined;
}

export interface HeldConfig {
  readonly config: SubscriptionConfig | undefined;
  /** The one ClusterServiceVersion that it applies to. Default: all. */
  readonly only?: string;
  /** What the Subscription's config waits for. */
  readonly hold?: Hold;
}

/** One version for one cluster, on its way to becoming a set. */
export interface Candidate {
  readonly cluster: string | undefined;
  /** `republished` is the installed version as the catalog has it now, and `installed` is read back from its own set. */
  readonly purpose: 'hop' | 'republished' | 'installed' | 'rollback';
  /** Absent when the bundle is read back from the set. An `installed` candidate has one only for a repair. */
  readonly offer?: Offer | undefined;
  readonly replaces?: string | undefined;
  /** For a rollback: the revision that last worked, and the failure that ends the installed one. */
  readonly returnTo?: OperatorRevision;
  readonly failure?: FailedRevision;

  /** From `fetch bundle`. */
  readonly bundle?: BundleContent;
  /** From `render`. */
  readonly rendered?: RenderedBundle;
  /** From the transforms, if there are any. */
  readonly transformed?: readonly Unstructured[];
  /** From `check rights`: the objects that Weir writes with its own rights, since the operator's account may not. */
  readonly provided?: readonly Unstructured[];
  /** From `compare provided`: the writes that those need before the set. */
  readonly provisions?: readonly Write[];
  /** From `pack set`. */
  readonly packed?: { readonly set: SliceSet; readonly record: RenderRecord };

  /** Any of these stops it: a refusal until an input changes, an error until a retry, a hold until its gate opens. */
  readonly refusal?: Refusal | undefined;
  readonly error?: Error | undefined;
  readonly hold?: Hold | undefined;
  /** The date at which to look again, when no watch tells of what stops it. */
  readonly recheckAt?: number | undefined;
}

export interface HopCandidate extends Candidate {
  readonly purpose: 'hop';
  readonly offer: Offer;
  readonly dependencies: Dependencies;
  /** Why a dependency that it waits for is not coming. */
  readonly failedDependency?: Refusal | undefined;
  /** False for a version that was approved before: one that is on record as installed, or that other clusters have passed. */
  readonly needsPlan: boolean;
  readonly approved: boolean;
  /** Whether it goes back to an earlier version. */
  readonly downgrade?: boolean;
  /** Whether a catalog that is still loading may offer a better one. */
  readonly provisional?: boolean;
}

/** A bundle, from a catalog or read back from a set. */
export interface BundleContent extends Pick<RenderRecord, 'csv' | 'content' | 'source' | 'crdsFrom'> {
  readonly release: Release;
  /** Its manifests, besides the ClusterServiceVersion. */
  readonly shipped: readonly Unstructured[];
}

/** What a set depends on besides its bundle. */
export interface RenderInputs {
  readonly scope: Scope;
  readonly config: SubscriptionConfig | undefined;
  readonly certificates: Certificates;
  /** Stored on the head. While it stays the same, the set is not rendered again. */
  readonly digest: string;
}

export interface RenderedBundle extends RenderInputs {
  readonly targets: string[];
  readonly objects: readonly Unstructured[];
  /** The identities of the objects that the bundle holds. The rest are generated. */
  readonly shipped: readonly string[];
}

export function isHop(candidate: Candidate): candidate is HopCandidate {
  return candidate.purpose === 'hop';
}

/** Whether a candidate's bundle is not the one in its cluster's set, and so has to be checked against the cluster. */
export function bringsBundle({ offer, purpose, bundle }: Candidate, { installed }: ClusterState): boolean {
  return offer !== undefined || (purpose === 'rollback' && bundle!.release.name !== installed!.release.name);
}

export function isStopped({ refusal, error, hold }: Candidate): boolean {
  return (refusal ?? error ?? hold) !== undefined;
}

/** Adds `work`'s findings to each candidate that is not stopped. What it throws stops that candidate and no other. */
export async function forEachCandidate(
  run: OperatorRun,
  work: (candidate: Candidate, cluster: ClusterState) => Partial<Candidate> | Promise<Partial<Candidate>>,
): Promise<OperatorRun> {
  const advance = async (candidate: Candidate): Promise<Candidate> => {
    try {
      return isStopped(candidate)
        ? candidate
        : { ...candidate, ...(await work(candidate, clusterFor(run, candidate))) };
    } catch (error) {
      return error instanceof Refusal ? { ...candidate, refusal: error } : { ...candidate, error: error as Error };
    }
  };
  return run.candidates.length === 0 ? run : { ...run, candidates: await Promise.all(run.candidates.map(advance)) };
}

const clustersByName = new WeakMap<OperatorRun, ReadonlyMap<string | undefined, ClusterState>>();

export function clusterFor(run: OperatorRun, candidate: Candidate): ClusterState {
  // Of two with one name the first counts, and a Map keeps the last.
  const byName =
    clustersByName.get(run) ?? new Map([...run.clusters, ...run.leaving].reverse().map((each) => [each.name, each]));
  clustersByName.set(run, byName);
  return byName.get(candidate.cluster)!;
}

/** What goes ahead on a cluster now: its hop if nothing stops that, and otherwise its update. */
export function goingAhead({ hop, update }: ClusterState): Candidate | undefined {
  return [hop, update].find((candidate) => candidate && !isStopped(candidate));
}

/** Adds conditions to those that the Subscription's status will show. */
export function withConditions(run: OperatorRun, added: readonly UndatedCondition[]): OperatorRun {
  return added.length === 0 ? run : { ...run, conditions: [...(run.conditions ?? []), ...added] };
}

export function withWrites(run: OperatorRun, added: readonly Write[]): OperatorRun {
  return added.length === 0 ? run : { ...run, writes: [...(run.writes ?? []), ...added] };
}

/** Why a run's writes were not all made: the first that failed, or else the read that had to come before them. */
export function writeErrorOf({ attempts, error }: Written<PlannedRun>): Error | undefined {
  const [first = error] = attempts.flatMap(({ result }) => (result.type === 'failed' ? result.error : []));
  return first;
}

export function isUndecided({ clusters }: OperatorRun): boolean {
  return clusters.some(({ undecided }) => undecided);
}

/** How an added subject's hold or failure stops a candidate. The extension point has already arranged the retry. */
export function stoppedBy(verdict: Verdict<unknown>): Pick<Candidate, 'hold' | 'refusal'> {
  if (verdict.type === 'failed') return { refusal: new Refusal('ExtensionFailed', verdict.error.message) };
  return verdict.type === 'held' ? { hold: verdict.hold } : {};
}
