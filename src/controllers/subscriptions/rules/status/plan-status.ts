import compare from 'semver/functions/compare.js';
import { identityOf } from '../../../../slices/identity.js';
import { isKept } from '../../../../slices/kept.js';
import { kindOf, type KubeObject } from '../../../../index.js';
import { ClusterServiceVersion } from '../../../../types/olm/index.js';
import type { InstallPlan, InstallPlanStatus, InstallPlanStep, Subscription } from '../../../../types/olm/index.js';
import type { Operator } from '../operator.js';
import { plansOf } from '../plans.js';
import { releaseOn, type ObjectSummary, type RenderRecord } from '../records.js';
import type { ClusterState, OperatorRun } from '../run.js';
import { dependencySubscription } from '../subscriptions.js';
import { onCluster, truncate, type PlanReport, type StatusReport } from './report.js';

type PlanPhase = Omit<PlanReport, 'kind' | 'object' | 'urgent'>;

export function planReports({ operator, clusters }: OperatorRun): PlanReport[] {
  return plansOf(operator).flatMap((object) => {
    const next = phaseOf(object, operator, clusters);
    const urgent = next?.phase === 'RequiresApproval' || next?.phase === 'Failed';
    return next ? { kind: 'InstallPlan', object, urgent, ...next } : [];
  });
}

/** The cluster that the plan for this version speaks of. Those of later waves are held before their sets are made. */
function shownFor(name: string, clusters: readonly ClusterState[]): ClusterState | undefined {
  const hasArrived = clusters.some(({ installed }) => installed?.release.name === name);
  const coming = clusters.filter(({ hop }) => hop?.offer.record.name === name && (!hasArrived || hop.downgrade));
  const prepared = coming.filter(({ hop }) => hop!.refusal ?? hop!.packed);
  // While any cluster goes ahead, the plan does not wait.
  return prepared.find(({ hop }) => !hop!.hold) ?? prepared[0] ?? coming[0];
}

/** For each plan that waits, the cluster that it speaks of. */
export function waitingClusters(clusters: readonly ClusterState[]): ClusterState[] {
  const names = new Set(clusters.flatMap(({ hop }) => (hop?.hold ? hop.offer.record.name : [])));
  return [...names].flatMap((name) => shownFor(name, clusters) ?? []).filter(({ hop }) => hop!.hold && hop!.packed);
}

function phaseOf(plan: InstallPlan, operator: Operator, clusters: readonly ClusterState[]): PlanPhase | undefined {
  const release = releaseOn(plan);
  if (!release) return undefined;
  const { name } = release;
  const here = clusters.filter(({ installed }) => installed?.release.name === name);
  const coming = shownFor(name, clusters);

  if (coming?.hop) {
    const { refusal, hold, packed, approved, offer, dependencies } = coming.hop;
    const source = offer.source.name;
    if (refusal) return { phase: 'Failed', source, failure: { reason: refusal.reason, message: refusal.message } };
    if (!packed) return undefined;
    const subscriptions = dependencies.missing.map((missing) => dependencySubscription(operator, missing));
    const steps = preview(name, packed.record, coming, subscriptions);
    const phase = approved ? 'Installing' : 'RequiresApproval';
    const waitsFor = approved && hold ? onCluster(coming.name, hold.message) : undefined;
    const summary = coming.summary && coming.name ? `On cluster ${coming.name}:\n${coming.summary}` : coming.summary;
    return { phase, source, steps, waitsFor, summary };
  }
  if (plan.status?.phase === 'Complete') return undefined;
  if (here.length === 0) {
    const overtaken =
      clusters.length > 0 &&
      clusters.every(({ installed }) => installed && compare(installed.release.version, release.version) > 0);
    return overtaken && plan.spec.approved && plan.status?.phase !== 'Failed' ? { phase: 'Complete' } : undefined;
  }

  const record = here[0]!.installed!.rendered;
  const source = record.source.name;
  const unapplied = here.filter(({ installed }) => !installed?.state.applied);
  const failing = unapplied.find(({ health }) => health?.failure);
  const failure = failing?.health?.failure;
  const message = failure && onCluster(failing.name, failure.message);
  if (message) return { phase: 'Failed', source, failure: { reason: failure.reason, message } };
  if (unapplied.length > 0) return { phase: 'Installing', source };
  const steps = [csvNamed(name), ...record.objects].map((object) => stepOf(object, 'Present', name, record));
  return { phase: 'Complete', source, steps };
}

/** What a hop would create, change, leave alone and delete. */
function preview(
  name: string,
  record: RenderRecord,
  { installed }: ClusterState,
  subscriptions: readonly Subscription[],
): InstallPlanStep[] {
  const before = new Map(installed?.rendered.objects.map((object) => [identityOf(object), object]));
  const after = new Set(record.objects.map(identityOf));
  const changeTo = (object: ObjectSummary): string => {
    const old = before.get(identityOf(object));
    return !old ? 'NotPresent' : old.digest === object.digest ? 'Present' : 'WillUpdate';
  };
  const dropped = [...before.values()].filter((object) => !after.has(identityOf(object)) && !isKept(object));
  const deleted = installed ? [...dropped, csvNamed(installed.release.name)] : [];
  return [
    ...[csvNamed(name), ...subscriptions].map((object) => stepOf(object, 'NotPresent', name, record)),
    ...record.objects.map((object) => stepOf(object, changeTo(object), name, record)),
    ...deleted.map((object) => stepOf(object, 'WillDelete', name, record)),
  ];
}

function csvNamed(name: string): KubeObject {
  return { apiVersion: ClusterServiceVersion.apiVersion, kind: ClusterServiceVersion.kind, metadata: { name } };
}

function stepOf(object: KubeObject, status: string, resolving: string, { source }: RenderRecord): InstallPlanStep {
  const { group, version, kind } = kindOf(object);
  const from = { sourceName: source.name, sourceNamespace: source.namespace };
  return { resolving, status, resource: { group, version, kind, name: object.metadata.name, ...from } };
}

/** One sentence on why a plan waits or has failed, and then what it would change. */
function messageOf({ phase, failure, steps, waitsFor, summary, effect }: PlanReport): string | undefined {
  const count = (status: string): number => steps?.filter((step) => step.status === status).length ?? 0;
  const counts = `Would create ${count('NotPresent')}, change ${count('WillUpdate')} and delete ${count('WillDelete')} objects`;
  const request = `${effect ?? counts}; set spec.approved to true to go ahead.`;
  const sentence = failure?.message ?? (phase === 'RequiresApproval' ? request : waitsFor);
  return sentence && [truncate(sentence), summary].filter(Boolean).join('\n\n');
}

/** The live page shows the message of a plan that waits. It has failures from elsewhere. */
export function noteOnPlan(report: StatusReport): string | undefined {
  return report.kind === 'InstallPlan' && !report.failure ? messageOf(report) : undefined;
}

export function planStatus(report: PlanReport, stored: InstallPlanStatus | undefined, now: string): InstallPlanStatus {
  const { phase, source, failure, steps } = report;
  const message = messageOf(report);
  const verdict = failure ? { status: 'False', reason: failure.reason, message } : { status: 'True' };
  const since = (stored?.phase === phase && stored.conditions?.[0]?.lastTransitionTime) || now;
  const started = phase === 'Installing' || phase === 'Complete';
  return {
    phase,
    message,
    catalogSources: source ? [source] : (stored?.catalogSources ?? []),
    plan: steps ?? stored?.plan,
    startTime: stored?.startTime ?? (started ? now : undefined),
    conditions:
      failure || phase === 'Complete'
        ? [{ type: 'Installed', ...verdict, lastTransitionTime: since, lastUpdateTime: since }]
        : undefined,
  };
}
