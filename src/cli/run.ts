import { Command, InvalidArgumentError } from 'commander';
import { defaultClusterNamespace } from '../controllers/subscriptions/cluster-profiles.js';
import { controllerNames, wireControllers, type ControllerName, type WeirOptions } from '../controllers/wire.js';
import { Manager } from '../index.js';
import { managerFlags, managerOptions, runUntilSignalled, shardFlags, type ManagerFlags } from '../runtime/command.js';
import { extendOption, loadExtensions, type ExtendFlags } from './extensions/load.js';
import { dnsLabel, objectName } from './names.js';

export function parseControllers(text: string): ControllerName[] {
  return text.split(',').map((name) => {
    const known = controllerNames.find((each) => each === name.trim());
    if (!known) throw new InvalidArgumentError(`There is no "${name}". Choose from ${controllerNames.join(', ')}.`);
    return known;
  });
}

export const command: Command = shardFlags(managerFlags(new Command('run')))
  .description('Run the controller')
  .option('--controllers <names>', `a comma list from ${controllerNames.join(', ')} (default: all)`, parseControllers)
  .option('--default-service-account <name>', "apply each slice as this account of the slice's namespace", objectName())
  .option('--global-catalog-namespace <name>', 'catalogs here serve every namespace', dnsLabel, 'olm')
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
