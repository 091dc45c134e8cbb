import type { KubeObject } from '../../types/object.js';

/**
 * What an object's status should say. It is given the stored status only when it is written, so that its times move
 * only when what they describe does.
 */
export interface Report<T extends KubeObject & { status?: unknown } = KubeObject & { status?: unknown }> {
  readonly object: T;
  /** Whether nothing more is about to happen, so that there is no point in holding the write back. */
  readonly final: boolean;
  status(stored: T['status'], now: string): T['status'];
}

/** The server takes a condition's message whole, and nobody reads one this long. */
export function brief(message: string): string {
  return message.length > 2000 ? `${message.slice(0, 1700)} … ${message.slice(-290)}` : message;
}

/** Says which cluster of the fleet a message is about. */
export function on(cluster: string | undefined, message: string): string {
  return cluster ? `On cluster ${cluster}: ${message}` : message;
}
