import { Command } from 'commander';
import type { z } from 'zod';
import { messageOf } from '../types/errors.js';
import {
  managerFlags,
  managerOptions,
  runUntilSignalled,
  shardFlags,
  webhookFlags,
  type ManagerFlags,
  type ShardFlags,
} from './command.js';
import { addPrintingCommands } from './install/commands.js';
import { ProgramFlags } from './program-flags.js';
import { wire, type ControllerProgram } from './program.js';

/**
 * The whole `main` of a controller: flags, signals, leader election, probes, metrics and webhooks, and the commands that
 * print what installs it. A failure is printed, and sets the exit code.
 */
export async function runController<Flags extends z.ZodObject = z.ZodObject>(
  program: ControllerProgram<Flags>,
  argv: readonly string[] = process.argv,
): Promise<void> {
  const { name } = program;
  try {
    const own = new ProgramFlags(program.flags);
    const allFlags = (run: Command): Command => own.addTo(webhookFlags(shardFlags(managerFlags(run))));
    const command = new Command(name);
    allFlags(command.command('run', { isDefault: true }))
      .description('Run the controller (the default)')
      .action(async (flags: ManagerFlags & ShardFlags) => {
        const { namespace, selector } = flags;
        const options = { ...managerOptions(name, flags), namespace, selector };
        await runUntilSignalled(await wire(program, own.read({ ...flags }), options));
      });
    addPrintingCommands(command, program, (args, options) => {
      const flags = allFlags(new Command(name)).parse(args, { from: 'user' }).opts<ShardFlags>();
      return wire(program, own.read({ ...flags }, options), { namespace: flags.namespace });
    });
    await command.parseAsync(argv);
  } catch (error) {
    console.error(`${name}: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}
