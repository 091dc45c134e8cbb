import { isDeepStrictEqual } from 'node:util';
import { CacheLookup, Graph, observer, requeueAfter, RetryQueue } from '../graph/index.js';
import type { Client } from '../kube/client.js';
import { Informer } from '../kube/informer.js';
import { toKey } from '../kube/predicates.js';
import { Deployment } from '../types/builtin.js';
import { findCondition } from '../types/conditions.js';
import { timestamp } from '../types/object.js';

export interface StandInOptions {
  /** Holds a Deployment back for as long as it returns false. */
  filter?: (deployment: Deployment) => boolean;
}

export interface StandIn {
  stop(): Promise<void>;
}

const backoff = { first: 50, max: 1000 };
const askAgainAfter = 100;

/** Marks each Deployment as rolled out, as the Deployment controller and a kubelet would. No pod runs. */
export function rollOutDeployments(client: Client, { filter = () => true }: StandInOptions = {}): StandIn {
  const graph = new Graph();
  const deployments = graph.add(new Informer(client, Deployment, {}, { backoff }));
  deployments
    .to(new RetryQueue('stand-in', { workers: 4, backoff }), toKey())
    .to(new CacheLookup(deployments.cache))
    .to(
      observer(Deployment, async (deployment, { signal }) => {
        if (!filter(deployment)) return requeueAfter(askAgainAfter);
        const status = rolledOut(deployment);
        if (isDeepStrictEqual(status, deployment.status)) return;
        await client.update({ ...deployment, status }, { subresource: 'status', signal });
      }),
    );
  graph.start();
  return { stop: () => graph.stop({ abort: AbortSignal.abort() }) };
}

function rolledOut({ metadata, spec, status }: Deployment): Deployment['status'] {
  const replicas = spec?.replicas ?? 1;
  const holds = (type: string, reason: string): { type: string; status: string } => {
    const old = findCondition(status?.conditions, type);
    const since = { lastUpdateTime: timestamp(), lastTransitionTime: timestamp() };
    const condition = { type, status: 'True', reason, message: 'Set by a stand-in. No pod is running.', ...since };
    return old?.status === 'True' && old.reason === reason ? old : condition;
  };
  return {
    observedGeneration: metadata.generation,
    // The server leaves zeros out.
    ...(replicas > 0 && { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas }),
    conditions: [holds('Available', 'MinimumReplicasAvailable'), holds('Progressing', 'NewReplicaSetAvailable')],
  };
}
