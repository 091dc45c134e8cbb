import { interval, mergeMap } from 'rxjs';
import { AgentClient, manifestBundles, type Transport } from '../../cloudevents/index.js';
import { observer, toKeys, WriteStages, type Manager, type Staged, type Written } from '../../index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { wireSlices, type Slices } from '../slices/graph.js';
import { outcomeOfWrites } from '../write-outcome.js';
import { GatherWork } from './gather-work.js';
import { PlanWorkWrites } from './plan-work-writes.js';
import { workOf } from './rules/local-slice.js';
import { WorkStore } from './work-store.js';

export const agentNamespace = 'weir-agent';

export interface AgentOptions {
  transport: Transport;
  cluster: string;
  /** Where bundles are kept. It is created if need be. */
  namespace?: string | undefined;
  /** Milliseconds between reads of the objects that a bundle wants feedback on. Default 10 s, as OCM's agent. */
  feedbackInterval?: number | undefined;
}

/** Stores each bundle as a slice, and reports its status. Returns the slice graph that applies those slices. */
export function wireAgent(manager: Manager, options: AgentOptions): Slices {
  const { client, scheduler, registry, observers } = manager;
  const { transport, cluster, namespace = agentNamespace, feedbackInterval = 10_000 } = options;
  const sliceGraph = wireSlices(manager, { namespace, userOf: (head) => workOf(head)?.user });
  const store = new WorkStore(client, sliceGraph.slices.cache);
  const beforeSend = (): void => manager.assertLeading();
  const agent = new AgentClient({ cluster, codec: manifestBundles, store, transport, registry, scheduler, beforeSend });

  const write = agent.specs
    .to(new GatherWork(client, store, namespace))
    .to(new PlanWorkWrites())
    .to(new WriteStages<Staged>('store work'));
  write.writes.to(observers.apply);
  write.writes.to(observers.delete);
  write.to(observer('retry failed work', ({ attempts }: Written<Staged>) => outcomeOfWrites(attempts)));

  const toResourceIds = toKeys((slice: ResourceSlice) => store.affectedBy(slice));
  const toPolledIds = mergeMap(() => store.polled());
  sliceGraph.slices.to(agent.changes, toResourceIds);
  manager.source('feedback timer', interval(feedbackInterval, scheduler)).to(agent.changes, toPolledIds);
  return sliceGraph;
}
