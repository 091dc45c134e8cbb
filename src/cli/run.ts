import { Command } from 'commander';
import { defaultClusterNamespace } from '../controllers/subscriptions/cluster-profiles.js';
import { wireControllers, type WeirOptions } from '../controllers/wire.js';
import { Manager } from '../index.js';
import { defaultGlobalNamespace } from '../olm/names.js';
import { managerFlags, managerOptions, runUntilSignalled, shardFlags, type ManagerFlags } from '../runtime/command.js';
import { controllersOption } from './controllers-option.js';
import { extendOption, loadExtensions, type ExtendFlags } from './extensions/load.js';
import { dnsLabel, objectName } from './names.js';

export const command: Command = shardFlags(managerFlags(new Command('run')))
  .description('Run the controller')
  .addOption(controllersOption())
  .option('--default-service-account <name>', "apply each slice as this account of the slice's namespace", objectName())
  .option('--global-catalog-namespace <name>', 'catalogs here serve every namespace', dnsLabel, defaultGlobalNamespace)
  .option(
    '--cluster-namespace <name>',
    "where the fleet's ClusterProfiles are, and the record of when each cluster was heard",
    dnsLabel,
    defaultClusterNamespace,
  )
  .option('--registries-config <file>', 'mirrors, CAs and plain-HTTP hosts for pulling images')
  .option('--cloudevents-config <file>', "deliver to a fleet through this MQTT or gRPC config, in OCM's format")
  .option('--source-id <id>', "this hub's name in the fleet (default: the one in the config's topics)")
  .addOption(extendOption())
  .action(async (flags: ManagerFlags & WeirOptions & ExtendFlags) => {
    const extensions = await loadExtensions(flags.extend);
    const manager = new Manager(managerOptions('weir', flags));
    await wireControllers(manager, { ...flags, extensions });
    await runUntilSignalled(manager);
  });
