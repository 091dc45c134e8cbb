import type { z } from 'zod';
import { messageOf } from '../../types/errors.js';

/** The content itself is wrong or too large, so fetching it again would not help. */
export class ContentError extends Error {}

export const isContentAtFault = (error: unknown): boolean =>
  error instanceof ContentError || (error instanceof Error && isContentAtFault(error.cause));

/** Runs the work, and puts where it happened in front of any failure. */
export async function at<T>(place: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw new Error(`${place}: ${messageOf(cause)}`, { cause });
  }
}

/** Returns the fields that the schema knows, or throws an error that names the first bad one. */
export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  throw new Error(`${what} is not valid${path.length > 0 ? ` at ${path.join('.')}` : ''} (${message})`);
}
