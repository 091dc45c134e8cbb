import { destination, pino, stdTimeFunctions } from 'pino';
import type { Logger } from '../graph/logger.js';

export type LogLevel = 'debug' | 'info' | 'warn' | 'error' | 'silent';
export const logLevels: readonly LogLevel[] = ['debug', 'info', 'warn', 'error', 'silent'];

/** Whether an error comes from a mistake in code, and not from a server or the network. Go would call it a panic. */
export function isBug(error: unknown): error is Error {
  return error instanceof TypeError || error instanceof ReferenceError || error instanceof SyntaxError;
}

/** An error's other fields and its cause are left out, since they can quote an object's contents. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  return { type: error.name, message: error.message, ...(isBug(error) && { stack: error.stack }) };
}

/** JSON lines, in a file or on standard error. */
export function createLogger(level: LogLevel = 'info', dest: string | number = 2): Logger {
  const options = {
    level,
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
    serializers: { err: describeError },
  };
  return pino(options, destination({ dest, sync: true }));
}
