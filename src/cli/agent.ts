import { Command } from 'commander';
import { loadTransport } from '../cloudevents/index.js';
import { agentNamespace } from '../controllers/agent/graph.js';
import { wireAgent } from '../controllers/wire.js';
import { Manager } from '../index.js';
import { managerFlags, managerOptions, runUntilSignalled, type ManagerFlags } from '../runtime/command.js';
import { extendOption, loadExtensions, type ExtendFlags } from './extensions/load.js';
import { dnsLabel } from './names.js';

interface AgentFlags extends ManagerFlags, ExtendFlags {
  cloudeventsConfig: string;
  clusterName: string;
  namespace: string;
}

export const command: Command = managerFlags(new Command('agent'))
  .description('Apply what a hub sends to this cluster, and report back')
  .requiredOption('--cloudevents-config <file>', "the MQTT or gRPC config, in OCM's format")
  .requiredOption('--cluster-name <name>', 'what the hub calls this cluster', dnsLabel)
  .option('-n, --namespace <name>', 'where bundles are kept, as slices', dnsLabel, agentNamespace)
  .addOption(extendOption())
  .action(async ({ cloudeventsConfig, clusterName: cluster, namespace, ...flags }: AgentFlags) => {
    const extensions = await loadExtensions(flags.extend);
    const transport = await loadTransport(cloudeventsConfig);
    const shard = namespace === agentNamespace ? {} : { namespace };
    // Its Lease is its own, but it owns fields under the same name as `weir run`.
    const manager = new Manager({ ...managerOptions('weir-agent', { ...flags, ...shard }), name: 'weir' });
    await wireAgent(manager, { transport, cluster, namespace, extensions });
    await runUntilSignalled(manager);
  });
