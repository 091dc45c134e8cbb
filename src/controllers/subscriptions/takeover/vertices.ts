import { Gather, step, type Client, type Context, type Subject, type Write } from '../../../index.js';
import { isCrd } from '../../../olm/render/shipped.js';
import { isPaused } from '../../../slices/set.js';
import type { CertificateRequest } from '../rules/certificates.js';
import { isDeleted, isOrphaned, type Operator } from '../rules/operator.js';
import { goingAhead, isHop } from '../rules/run.js';
import type { Candidate, ClusterState, OperatorRun, PlannedRun } from '../rules/run.js';
import { decideTakeover, type Takeover } from './decide.js';
import { isLeftByOlm } from './marks.js';
import { readOlmInstall } from './read.js';
import { discardWrites, keptCertificate, sweepWrites } from './writes.js';
import { isForFleet } from '../rules/placement.js';

export interface FormerCsvs {
  /** The versions that OLM installed these CRDs with in the operator's namespace, and whose CSVs are gone or are Weir's. */
  formerCsvs(operator: Operator, crds: readonly string[]): string[];
}

const localOf = (clusters: readonly ClusterState[]): ClusterState | undefined => clusters.find(({ name }) => !name);

/** Reads what OLM left of an operator, and keeps it at its version until that is taken over. Any other passes untouched. */
export class ReadTakeover extends Gather<OperatorRun> {
  constructor(
    private readonly index: FormerCsvs,
    private readonly client: Pick<Client, 'get' | 'list'>,
  ) {
    super('read what OLM left');
  }

  protected async read(run: OperatorRun, { signal, log }: Context): Promise<OperatorRun> {
    const { operator } = run;
    const { subscription } = operator;
    if (isForFleet(subscription)) return run;
    const csvs = operator.csvs.filter(isLeftByOlm);
    if (csvs.length === 0) return this.#withRemains(run, signal);

    const { state } = localOf(run.clusters)?.installed ?? {};
    const isApplying = state && (!state.current || state.reason === 'Progressing');
    const waiting = { ...withoutHops(run), takeover: 'waiting' as const };
    if (isApplying || (subscription && isPaused(subscription))) return waiting;
    const install = await readOlmInstall(this.client, { ...operator, csvs }, signal).catch((error: Error) => error);
    if (install instanceof Error) {
      // With no Subscription, there is no status to show it on.
      if (!subscription) throw install;
      return withLocal(waiting, { error: install });
    }

    const takeover = decideTakeover(install, operator);
    if (isUninstall(run)) return { ...run, takeover };
    if (takeover.refusal && !state && !subscription) log.warn(takeover.refusal.message);
    // OLM deletes the old version's ClusterServiceVersion at the end of an upgrade, and that asks for no uninstall.
    return keptAtItsVersion({ ...run, takeover, removalRequests: [] }, takeover);
  }

  /** Weir's first release upgraded an operator of OLM's and left the rest behind, with no ClusterServiceVersion to show it. */
  async #withRemains(run: OperatorRun, signal: AbortSignal): Promise<OperatorRun> {
    const { operator } = run;
    const { state, rendered } = localOf(run.clusters)?.installed ?? {};
    if (!state?.applied || isUninstall(run)) return run;
    const crds = rendered!.objects.filter(isCrd).map(({ metadata }) => metadata.name);
    const formerCsvs = this.index.formerCsvs(operator, crds);
    if (formerCsvs.length === 0) return run;
    const install = await readOlmInstall(this.client, { ...operator, csvs: [], formerCsvs }, signal);
    return { ...run, takeover: decideTakeover(install, operator) };
  }
}

/** Drops the hops that would change what runs while it is still OLM's. */
function keptAtItsVersion(run: OperatorRun, { running, refusal, catalogMayHelp, install }: Takeover): OperatorRun {
  const installed = localOf(run.clusters)?.installed;
  // Nothing runs, so a hop may finish what OLM began, or mend a set that fails.
  if (!running && !installed?.state.applied) return run;
  if (installed || !refusal) return withoutHops(run);

  // The catalog can stand in with the version that runs, or with the one that OLM had begun to replace it with.
  const isOlms = ({ offer }: Candidate): boolean =>
    install.csvs.some(({ metadata }) => metadata.name === offer?.record.name);
  const candidates = catalogMayHelp ? run.candidates.filter(isOlms) : [];
  return candidates.length > 0 ? { ...run, candidates } : withLocal({ ...run, candidates }, { unresolved: refusal });
}

function isUninstall({ operator, leaving, removalRequests }: OperatorRun): boolean {
  if (operator.subscription) return false;
  const isGoing = operator.csvs.every((csv) => isDeleted(csv) && !isOrphaned(operator, csv));
  return isGoing || leaving.length > 0 || removalRequests.some(({ kind }) => kind === 'Subscription');
}

function withLocal(run: OperatorRun, fields: Partial<ClusterState>): OperatorRun {
  return { ...run, clusters: run.clusters.map((cluster) => (cluster.name ? cluster : { ...cluster, ...fields })) };
}

/** A dependency that seems lost may only be waiting for its own takeover. */
function withoutHops(run: OperatorRun): OperatorRun {
  const local = localOf(run.clusters);
  const queued = local?.installed && (run.candidates.find(isHop)?.offer ?? local.queued);
  const candidates = run.candidates.filter((candidate) => !isHop(candidate));
  return withLocal({ ...run, candidates }, { queued, unresolved: undefined, lostDependencies: [] });
}

/** Offers what runs as the installed version of an operator that has no set yet. It is no hop, so it passes no gate. */
export function adoptRunningVersion(): Subject<OperatorRun> {
  return step('adopt running version', (run: OperatorRun): OperatorRun => {
    const { takeover, operator, clusters } = run;
    if (typeof takeover !== 'object' || !takeover.bundle || operator.heads.length > 0 || isUninstall(run)) return run;
    const { bundle, running } = takeover;
    const candidate: Candidate = { cluster: undefined, purpose: 'installed', bundle, replaces: running!.spec.replaces };
    return { ...run, clusters: clusters.length > 0 ? clusters : [{ name: undefined }], candidates: [candidate] };
  });
}

/**
 * Fits a takeover into a run's writes. OLM's certificate stands in for a new one, and nothing else of OLM's is touched
 * until the set is applied. Its ClusterServiceVersions own what runs, and are the record of the takeover, so they come last.
 */
export function planTakeoverWrites(): Subject<PlannedRun> {
  return step('plan takeover writes', (run: PlannedRun): PlannedRun => {
    const { takeover, operator } = run;
    if (!takeover) return run;
    const isOlmsCsv = ({ object }: Write): boolean => object.kind === 'ClusterServiceVersion' && isLeftByOlm(object);
    const own = run.stages.map((stage) => stage.filter((write) => !isOlmsCsv(write)));
    if (takeover === 'waiting') return { ...run, stages: own };
    if (isUninstall(run)) return { ...run, stages: discardWrites(takeover, operator), uninstalls: true };

    const local = localOf(run.clusters);
    const due = (local && goingAhead(local)?.rendered?.certificates.due) ?? [];
    const stages = own.map((stage) => stage.map((write) => withKeptCertificate(write, due, takeover)));
    // The run's own writes may be making what stands in for something of OLM's, so they go first.
    const isIdle = stages.flat().length === 0 && !run.error;
    return { ...run, stages: local && isInPlace(local) && isIdle ? sweepWrites(takeover, operator) : stages };
  });
}

/** Whether the set is applied, and is known to be as this release renders it. An older one may lack rights that OLM gave. */
function isInPlace({ installed, head, paused, update, error }: ClusterState): boolean {
  return installed?.state.applied === true && !isDeleted(head!) && !paused && !update && !error;
}

function withKeptCertificate(write: Write, due: readonly CertificateRequest[], takeover: Takeover): Write {
  const { kind, metadata } = write.object;
  const request =
    kind === 'Secret' && write.verb === 'apply' && due.find((each) => each.metadata.name === metadata.name);
  return { ...write, object: (request && keptCertificate(takeover, request)) || write.object };
}
