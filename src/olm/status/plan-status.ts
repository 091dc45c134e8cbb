import compare from 'semver/functions/compare.js';
import { identityOf } from '../../slices/identity.js';
import { kindOf } from '../../types/kind.js';
import {
  ClusterServiceVersion,
  Subscription,
  type InstallPlan,
  type InstallPlanStatus,
  type InstallPlanStep,
} from '../../types/olm/index.js';
import type { Decision } from '../operator/decide.js';
import type { Operator } from '../operator/operator.js';
import { plansOf } from '../operator/plans.js';
import { releaseOn, type Listing, type Recipe } from '../operator/records.js';
import type { Progress } from '../operator/site.js';
import { dependencySubscription } from '../operator/subscriptions.js';
import { Refusal } from '../refusal.js';
import { brief, on, type Report } from './report.js';

interface Standing {
  phase: 'RequiresApproval' | 'Installing' | 'Complete' | 'Failed';
  source?: string;
  failure?: { reason: string; message: string };
  steps?: InstallPlanStep[];
}

/** These outlive the set that held them, since deleting one deletes users' data. */
const kept = new Set(['CustomResourceDefinition', 'Namespace']);

export function planReports({ operator, sites }: Decision): Report<InstallPlan>[] {
  return plansOf(operator).flatMap((object) => {
    const standing = standingOf(object, operator, sites);
    if (!standing) return [];
    return [
      {
        object,
        final: standing.phase === 'RequiresApproval' || standing.phase === 'Failed',
        status: (stored, now) => statusOf(standing, stored, now),
      },
    ];
  });
}

function standingOf(plan: InstallPlan, operator: Operator, sites: readonly Progress[]): Standing | undefined {
  const release = releaseOn(plan);
  if (!release) return undefined;
  const { name } = release;
  const here = sites.filter(({ installed }) => installed?.release.name === name);
  const coming = sites.find(({ hop }) => hop?.offer.record.name === name);

  if (coming?.hop && here.length === 0) {
    const { outcome, approved, offer, dependencies } = coming.hop;
    const source = offer.source.name;
    if (outcome instanceof Refusal)
      return { phase: 'Failed', source, failure: { reason: outcome.reason, message: outcome.message } };
    const subscriptions = dependencies.missing.map(
      (missing) => dependencySubscription(operator, missing).metadata.name,
    );
    return {
      phase: approved ? 'Installing' : 'RequiresApproval',
      source,
      steps: preview(name, outcome.recipe, coming, subscriptions),
    };
  }
  if (plan.status?.phase === 'Complete') return undefined;
  if (here.length === 0) {
    const overtaken =
      sites.length > 0 &&
      sites.every(({ installed }) => installed && compare(installed.release.version, release.version) > 0);
    return overtaken && plan.spec.approved && plan.status?.phase !== 'Failed' ? { phase: 'Complete' } : undefined;
  }

  const { recipe } = here[0]!.installed!;
  const source = recipe.source.name;
  const unapplied = here.filter(({ installed }) => !installed?.state.applied);
  const failing = unapplied.find(({ health }) => health?.failure);
  const failure = failing?.health?.failure;
  if (failure)
    return {
      phase: 'Failed',
      source,
      failure: { reason: failure.reason, message: on(failing.cluster, failure.message) },
    };
  if (unapplied.length > 0) return { phase: 'Installing', source };
  return {
    phase: 'Complete',
    source,
    steps: [csvNamed(name), ...recipe.objects].map((object) => stepOf(object, 'Present', name, recipe)),
  };
}

/** What a hop would create, change, leave alone and delete. */
function preview(
  name: string,
  recipe: Recipe,
  { installed }: Progress,
  subscriptions: readonly string[],
): InstallPlanStep[] {
  const before = new Map(installed?.recipe.objects.map((object) => [identityOf(object), object]));
  const after = new Set(recipe.objects.map(identityOf));
  const fateOf = (object: Listing): string => {
    const old = before.get(identityOf(object));
    return !old ? 'NotPresent' : old.digest === object.digest ? 'Present' : 'WillUpdate';
  };
  const created = [
    csvNamed(name),
    ...subscriptions.map((name) => ({
      apiVersion: Subscription.apiVersion,
      kind: Subscription.kind,
      metadata: { name },
    })),
  ];
  const dropped = [...before]
    .filter(([identity, { kind }]) => !after.has(identity) && !kept.has(kind))
    .map(([, object]) => object);
  return [
    ...created.map((object) => stepOf(object, 'NotPresent', name, recipe)),
    ...recipe.objects.map((object) => stepOf(object, fateOf(object), name, recipe)),
    ...[...dropped, ...(installed ? [csvNamed(installed.release.name)] : [])].map((object) =>
      stepOf(object, 'WillDelete', name, recipe),
    ),
  ];
}

type Named = Pick<Listing, 'apiVersion' | 'kind' | 'metadata'>;

function csvNamed(name: string): Named {
  return { apiVersion: ClusterServiceVersion.apiVersion, kind: ClusterServiceVersion.kind, metadata: { name } };
}

function stepOf(object: Named, status: string, resolving: string, { source }: Recipe): InstallPlanStep {
  const { group, version, kind } = kindOf(object);
  return {
    resolving,
    status,
    resource: {
      group,
      version,
      kind,
      name: object.metadata.name,
      sourceName: source.name,
      sourceNamespace: source.namespace,
    },
  };
}

function statusOf(
  { phase, source, failure, steps }: Standing,
  stored: InstallPlanStatus | undefined,
  now: string,
): InstallPlanStatus {
  const count = (status: string): number => steps?.filter((step) => step.status === status).length ?? 0;
  const summary = `Would create ${count('NotPresent')}, change ${count('WillUpdate')} and delete ${count('WillDelete')} objects; set spec.approved to true to go ahead.`;
  const message = failure ? brief(failure.message) : phase === 'RequiresApproval' ? summary : undefined;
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
