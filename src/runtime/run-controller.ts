import { Command, Option } from 'commander';
import type { CustomKind } from '../types/custom-kind.js';
import { messageOf } from '../types/errors.js';
import {
  managerFlags,
  managerOptions,
  runUntilSignalled,
  shardFlags,
  type ManagerFlags,
  type ShardFlags,
} from './command.js';
import { Manager, type ManagerOptions } from './manager.js';
import { rbacObjects } from './rbac.js';
import type { PictureFormat } from './ui/draw.js';

export interface ControllerProgram {
  /** Names the command, the field manager, the Lease, the ServiceAccount and the roles. */
  name: string;
  /** The kinds whose CRDs the `crds` command prints. */
  kinds?: readonly CustomKind[];
  /** Wires the graphs. It must make no request, since `graph` and `rbac` call it with no cluster. */
  setup(manager: Manager): unknown;
}

/**
 * The whole `main` of a controller: the common flags, signals, leader election, probes and metrics, and the commands
 * `graph`, `crds` and `rbac`. A failure is printed, and sets the exit code.
 */
export async function runController(program: ControllerProgram, argv: readonly string[] = process.argv): Promise<void> {
  const { name, kinds = [] } = program;
  const wired = async (options: ManagerOptions): Promise<Manager> => {
    const manager = new Manager({ name, ...options });
    await program.setup(manager);
    return manager;
  };
  const print = async (objects: readonly object[]): Promise<void> => {
    const { printYaml } = await import('../formats/documents.js');
    process.stdout.write(printYaml(objects));
  };

  const command = new Command(name);
  shardFlags(managerFlags(command.command('run', { isDefault: true })))
    .description('Run the controller (the default)')
    .action(async (flags: ManagerFlags & ShardFlags) => {
      const { namespace, selector } = flags;
      await runUntilSignalled(await wired({ ...managerOptions(name, flags), namespace, selector }));
    });
  command
    .command('graph')
    .description('Print the wiring')
    .addOption(new Option('-o, --output <format>').choices(['mermaid', 'dot', 'svg']).default('mermaid'))
    .action(async ({ output }: { output: PictureFormat }) => {
      const { draw } = await import('./ui/draw.js');
      process.stdout.write(draw((await wired({})).graph.describe(), output));
    });
  command
    .command('crds')
    .description('Print the CustomResourceDefinitions')
    .action(() => print(kinds.map((kind) => kind.crd())));
  command
    .command('rbac')
    .description('Print a ServiceAccount with the roles that the wiring needs')
    .option('-n, --namespace <name>', 'where the controller runs', name)
    .action(async ({ namespace }: { namespace: string }) =>
      print(rbacObjects(name, namespace, (await wired({})).permissions.rules())),
    );

  await command.parseAsync(argv).catch((error: unknown) => {
    console.error(`${name}: ${messageOf(error)}`);
    process.exitCode = 1;
  });
}
