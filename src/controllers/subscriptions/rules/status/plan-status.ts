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
import { onCluster, truncate, type PlanReport } from './report.js';

type PlanPhase = Omit<PlanReport, 'kind' | 'object' | 'urgent'>;

export function planReports({ operator, clusters }: OperatorRun): PlanReport[] {
  return plansOf(operator).flatMap((object) => {
    const next = phaseOf(object, operator, clusters);
    const urgent = next?.phase === 'RequiresApproval' || next?.phase === 'Failed';
    return next ? { kind: 'InstallPlan', object, urgent, ...next } : [];
  });
}

function phaseOf(plan: InstallPlan, operator: Operator, clusters: readonly ClusterState[]): PlanPhase | undefined {
  const release = releaseOn(plan);
  if (!release) return undefined;
  const { name } = release;
  const here = clusters.filter(({ installed }) => installed?.release.name === name);
  const coming = clusters.find(({ hop }) => hop?.offer.record.name === name);

  if (coming?.hop && (here.length === 0 || coming.hop.downgrade)) {
    const { refusal, packed, approved, offer, dependencies } = coming.hop;
    const source = offer.source.name;
    if (refusal) return { phase: 'Failed', source, failure: { reason: refusal.reason, message: refusal.message } };
    if (!packed) return undefined;
    const subscriptions = dependencies.missing.map((missing) => dependencySubscription(operator, missing));
    const steps = preview(name, packed.record, coming, subscriptions);
    return { phase: approved ? 'Installing' : 'RequiresApproval', source, steps };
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

export function planStatus(
  { phase, source, failure, steps }: PlanReport,
  stored: InstallPlanStatus | undefined,
  now: string,
): InstallPlanStatus {
  const count = (status: string): number => steps?.filter((step) => step.status === status).length ?? 0;
  const summary = `Would create ${count('NotPresent')}, change ${count('WillUpdate')} and delete ${count('WillDelete')} objects; set spec.approved to true to go ahead.`;
  const message = failure ? truncate(failure.message) : phase === 'RequiresApproval' ? summary : undefined;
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
