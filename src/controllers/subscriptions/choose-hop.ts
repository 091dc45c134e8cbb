import { requeueAfter, Subject, type Context, type Outcome } from '../../index.js';
import { annotations } from '../../olm/names.js';
import type { Hints } from './rules/operator.js';
import { transformStamp, type RenderRecord } from './rules/records.js';
import { isHop, isStopped, type Candidate, type ClusterState, type OperatorRun } from './rules/run.js';

/** Refusals that come from the bundle itself, so that a later one may be free of them. */
const passable = new Set(['FailedBefore', 'InvalidInstallStrategy', 'RequirementsNotMet', 'StoredVersionDropped']);
const passOverLimit = 10;

const mayPassOver = ({ refusal }: Candidate): boolean => passable.has(refusal?.reason ?? '');

/**
 * Picks each cluster's hop and update from its candidates. A bundle that cannot be installed gives way to a later one
 * that can. If none of those that were prepared will do, the key runs again at once with one more.
 */
export class ChooseHop extends Subject<OperatorRun> {
  /** `hints` is what `gather operator` reads for the next run. */
  constructor(private readonly hints: Map<string, Hints> = new Map()) {
    super('choose hop');
  }

  protected handle(run: OperatorRun, context: Context): Outcome | Promise<Outcome> {
    const { key, hints, hasTransforms, subscription } = run.operator;
    const candidatesOf = ({ name }: ClusterState): Candidate[] =>
      run.candidates.filter(({ cluster }) => cluster === name);
    const hops = run.clusters.map((cluster) => candidatesOf(cluster).filter(isHop));
    const exhausted = hops.some((all) => all.length > hints.lookahead && all.every(mayPassOver));
    if (exhausted && hints.lookahead < passOverLimit) {
      this.hints.set(key, { ...hints, lookahead: hints.lookahead + 1 });
      return requeueAfter(0);
    }

    const choose = (cluster: ClusterState): ClusterState => {
      const candidates = candidatesOf(cluster);
      // A rollback comes before all else. If something stops it, a later hop may still be the way out.
      const rollback = candidates.find(({ purpose }) => purpose === 'rollback');
      if (rollback && !isStopped(rollback)) return { ...cluster, rollback, update: rollback };
      const next = hopOf(cluster, candidates);
      const update = updateOf(cluster, candidates);
      const error = cluster.error ?? next.error ?? update?.error ?? rollback?.error;
      const heldFix = candidates.find(({ purpose }) => purpose === 'republished')?.hold;
      const recheckAt = Math.min(...[cluster, ...candidates].map((each) => each.recheckAt ?? Infinity));
      return { ...cluster, ...next, update: update?.error ? undefined : update, rollback, error, heldFix, recheckAt };
    };
    const clusters = run.clusters.map(choose);
    // Notes the sets that the transforms have seen, including those about to be written. Otherwise a transform whose
    // result varies would have its set rewritten for ever.
    const transformed = (hasTransforms ? clusters : []).flatMap((cluster) => {
      const { head, hop, update, error, paused } = cluster;
      const seen = [!update && !error && !paused && head, hop?.packed?.set.head, update?.packed?.set.head];
      return seen.flatMap((each) => (each ? transformStamp(each, subscription, cluster) : []));
    });
    const lookahead = hops.some(([best]) => best && mayPassOver(best)) ? hints.lookahead : 0;
    if (lookahead > 0 || transformed.length > 0) this.hints.set(key, { lookahead, transformed });
    else this.hints.delete(key);
    return this.emit({ ...run, clusters, leaving: run.leaving.map(choose), candidates: [] }, context);
  }
}

function hopOf({ paused }: ClusterState, candidates: readonly Candidate[]): Partial<ClusterState> {
  const hops = candidates.filter(isHop);
  const first = hops.find((hop) => !mayPassOver(hop));
  // If no later hop can be installed either, the best one's refusal is the one to report.
  const hop = !first || (first.refusal && first.refusal.reason !== 'ExtensionFailed') ? hops[0] : first;
  if (!hop) return {};
  if (paused && isStopped(hop)) return { queued: hop.offer };
  if (hop.error) return { error: hop.error };
  return hop.provisional ? { undecided: true } : { hop };
}

/** A bundle that was published again is only an attempt at a fix, so its failure is not reported. */
function updateOf(cluster: ClusterState, candidates: readonly Candidate[]): Candidate | undefined {
  const republished = candidates.find((each) => each.purpose === 'republished' && !isStopped(each));
  const installed = candidates.find(({ purpose }) => purpose === 'installed');
  return republished ?? (installed && !changesNothing(cluster, installed) ? installed : undefined);
}

function changesNothing({ head, installed }: ClusterState, candidate: Candidate): boolean {
  if (isStopped(candidate)) return false;
  const { digest: inputs, certificates } = candidate.rendered!;
  const contentOf = ({ objects, untransformed }: RenderRecord): string =>
    [untransformed !== undefined, ...objects.map(({ digest }) => digest).sort()].join();
  return (
    certificates.due.length === 0 &&
    inputs === head?.metadata.annotations?.[annotations.inputs] &&
    contentOf(candidate.packed!.record) === contentOf(installed!.rendered)
  );
}
