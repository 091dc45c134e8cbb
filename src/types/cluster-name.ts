import { isDnsLabel } from './names.js';

/** A DNS label, as OCM requires. So a name can never add a level or a wildcard to a topic. */
export function isClusterName(name: string): boolean {
  return isDnsLabel(name);
}

export function notAClusterName(name: string): string {
  return `${JSON.stringify(name.slice(0, 80))} is not a cluster name: use at most 63 lower-case letters, digits and dashes`;
}

export function assertClusterName(name: string): void {
  if (!isClusterName(name)) throw new Error(notAClusterName(name));
}
