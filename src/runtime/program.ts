import type { z } from 'zod';
import type { CustomKind } from '../types/custom-kind.js';
import { Manager, type ManagerOptions } from './manager.js';

export interface ControllerProgram<Flags extends z.ZodObject = z.ZodObject> {
  /** Names the command, the field manager, the Lease, the ServiceAccount and the roles. */
  name: string;
  /** The kinds that it defines. Their CRDs are printed, and their hooks and conversions served. */
  kinds?: readonly CustomKind[];
  /** Flags of its own. The field `maxAge` is `--max-age`, and its description is the help. */
  flags?: Flags;
  /** Whether the live page shows the messages of conditions, which may quote what is secret. Default false. */
  showMessages?: boolean;
  /** Wires the graphs. It must make no request and start nothing, since the printing commands call it with no cluster. */
  setup(manager: Manager, flags: z.output<Flags> | (z.ZodObject extends Flags ? void : never)): unknown;
}

/** A manager that is wired with a program, and has not started. */
export async function wire<Flags extends z.ZodObject>(
  program: ControllerProgram<Flags>,
  flags: Record<string, unknown>,
  options: ManagerOptions = {},
): Promise<Manager> {
  const manager = new Manager({ name: program.name, showMessages: program.showMessages, ...options });
  for (const kind of program.kinds ?? []) manager.webhook(kind);
  await program.setup(manager, flags as z.output<Flags>);
  return manager;
}
