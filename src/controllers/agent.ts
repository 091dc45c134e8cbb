import { interval, mergeMap } from 'rxjs';
import { AgentClient, manifestBundles, type Transport } from '../cloudevents/index.js';
import { toKeys, type Manager } from '../index.js';
import { bundleKeeper } from '../observers/fleet/keep-bundle.js';
import { WorkStore } from '../observers/fleet/work-store.js';
import { workOf } from '../slices/fleet/local-slice.js';
import { wireSlices } from './slices.js';

export const agentNamespace = 'weir-agent';

export interface AgentOptions {
  transport: Transport;
  cluster: string;
  /** Where bundles are kept. It is created if need be. */
  namespace?: string | undefined;
  /** Milliseconds between reads of the objects that a bundle wants feedback on. Default 10 s, as OCM's agent. */
  feedbackInterval?: number | undefined;
}

/** Keeps each bundle as a slice, runs the slice graph on those, and reports their status. */
export function wireAgent(manager: Manager, options: AgentOptions): void {
  const { client, scheduler, registry } = manager;
  const { transport, cluster, namespace = agentNamespace, feedbackInterval = 10_000 } = options;
  const { slices } = wireSlices(manager, { namespace, userOf: (head) => workOf(head)?.user });
  const store = new WorkStore(client, slices.cache);
  const beforeSend = (): void => manager.assertLeading();
  const agent = new AgentClient({ cluster, codec: manifestBundles, store, transport, registry, scheduler, beforeSend });

  agent.specs.to(bundleKeeper(client, store, namespace));
  slices.to(
    agent.changes,
    toKeys((slice) => store.affectedBy(slice)),
  );
  manager.source('feedback timer', interval(feedbackInterval, scheduler)).to(
    agent.changes,
    mergeMap(() => store.polled()),
  );
}
