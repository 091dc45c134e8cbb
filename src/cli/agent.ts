import { Command } from 'commander';
import { loadTransport } from '../cloudevents/index.js';
import { agentNamespace, wireAgent } from '../controllers/agent.js';
import { Manager } from '../index.js';
import { managerFlags, managerOptions, runUntilSignalled, type ManagerFlags } from '../runtime/command.js';
import { dnsLabel } from './names.js';

interface AgentFlags extends ManagerFlags {
  cloudeventsConfig: string;
  clusterName: string;
  namespace: string;
}

export const command: Command = managerFlags(new Command('agent'))
  .description('Apply what a hub sends to this cluster, and report back')
  .requiredOption('--cloudevents-config <file>', "the MQTT or gRPC config, in OCM's format")
  .requiredOption('--cluster-name <name>', 'what the hub calls this cluster', dnsLabel)
  .option('-n, --namespace <name>', 'where bundles are kept, as slices', dnsLabel, agentNamespace)
  .action(async ({ cloudeventsConfig, clusterName: cluster, namespace, ...flags }: AgentFlags) => {
    const transport = await loadTransport(cloudeventsConfig);
    const shard = namespace === agentNamespace ? {} : { namespace };
    // Its Lease is its own, but it owns fields under the same name as `weir run`.
    const manager = new Manager({ ...managerOptions('weir-agent', { ...flags, ...shard }), name: 'weir' });
    wireAgent(manager, { transport, cluster, namespace });
    await runUntilSignalled(manager);
  });
