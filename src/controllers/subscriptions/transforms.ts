import type { SchedulerLike } from 'rxjs';
import { ExtensionPoint, type Unstructured } from '../../index.js';
import { assertManifest, identityOf } from '../../slices/identity.js';
import { toResource } from '../../slices/pack.js';
import type { Subscription } from '../../types/olm/index.js';
import { jsonCopy } from './rules/difference.js';
import { clusterFor, isStopped, stoppedBy, type Candidate, type OperatorRun } from './rules/run.js';

/** What a transform gets and emits: one version of an operator, for one cluster. Only `objects` is read back. */
export interface Rendering {
  /** Undefined for an operator that has outlived its Subscription. */
  readonly subscription: Subscription | undefined;
  /** Undefined for the cluster that Weir runs on. */
  readonly cluster: string | undefined;
  /** The labels of the cluster's ClusterProfile. Undefined if it has none. */
  readonly clusterLabels?: Readonly<Record<string, string>> | undefined;
  readonly namespace: string;
  readonly package: string;
  readonly version: string;
  /** A copy, which may be edited. No transform has touched it before, even if this version is installed. */
  objects: Unstructured[];
}

/** Where subjects are added that change what an operator installs. */
export function subscriptionTransforms(scheduler?: SchedulerLike): ExtensionPoint<OperatorRun, Rendering> {
  return new ExtensionPoint<OperatorRun, Rendering>('subscription transforms', {
    scheduler,
    itemsOf: (run) => run.candidates.filter((each) => !isStopped(each)).map((each) => renderingOf(run, each)),
    check: assertObjects,
    withVerdicts(run, verdicts) {
      let index = 0;
      const candidates = run.candidates.map((candidate) => {
        if (isStopped(candidate)) return candidate;
        const verdict = verdicts[index++]!;
        if (verdict.type !== 'passed') return { ...candidate, ...stoppedBy(verdict) };
        return { ...candidate, transformed: jsonCopy(verdict.item.objects) };
      });
      return { ...run, candidates };
    },
  });
}

function renderingOf(run: OperatorRun, candidate: Candidate): Rendering {
  const { subscription, namespace, package: pkg } = run.operator;
  const { labels } = clusterFor(run, candidate);
  return {
    subscription: structuredClone(subscription),
    cluster: candidate.cluster,
    ...(labels && { clusterLabels: { ...labels } }),
    namespace,
    package: pkg,
    version: candidate.bundle!.release.version,
    objects: jsonCopy([...candidate.rendered!.objects]),
  };
}

function assertObjects(rendering: Rendering | undefined): void {
  const objects = rendering?.objects;
  // An empty set would prune the whole operator.
  if (!Array.isArray(objects) || objects.length === 0)
    throw new Error('it emitted no list of `objects`, or an empty one');
  const seen = new Set<string>();
  for (const object of objects) {
    assertManifest(object);
    toResource(object);
    const identity = identityOf(object);
    if (seen.has(identity)) throw new Error(`it lists ${identity} twice`);
    seen.add(identity);
  }
}
