import { timestamp, type KubeObject } from '../types/object.js';
import type { Compiler, Program } from './cel.js';
import { isMap } from './digest.js';
import { staleStatus, unreadyByKind, type Unready } from './kstatus.js';
import type { Rules } from './rules.js';

export interface Check {
  annotation: string;
  program: Program;
}

/** `since` is there when the object's own conditions tell. */
export type Readiness = { ready: true; since?: string } | ({ ready: false } & Unready);

/** Throws for an expression that does not compile, naming its annotation. */
export function compileChecks({ checks }: Pick<Rules, 'checks'>, compile: Compiler): Check[] {
  return checks.map(([annotation, expression]) => {
    try {
      return { annotation, program: compile(expression) };
    } catch (cause) {
      throw new Error(`annotation ${annotation} is not valid CEL: ${(cause as Error).message}`, { cause });
    }
  });
}

/** By the object's CEL checks if it has any, and otherwise by its kind. */
export function readinessOf(live: KubeObject, checks: readonly Check[] = []): Readiness {
  const unready = live.metadata.deletionTimestamp
    ? { why: 'it is being deleted' }
    : (checks.length > 0 ? staleStatus : unreadyByKind)(live);
  if (unready) return { ready: false, ...unready };

  const times: number[] = [];
  for (const { annotation, program } of checks) {
    try {
      const result = program(live);
      if (result === true) continue;
      const condition = Array.isArray(result) ? result.map(fieldsOf).find(isMet) : undefined;
      if (!condition) return { ready: false, why: `${annotation} does not pass` };
      times.push(Date.parse(String(condition.lastTransitionTime)) || 0);
    } catch (error) {
      return { ready: false, why: `annotation ${annotation} was stopped: ${(error as Error).message}`, failed: true };
    }
  }
  const latest = Math.max(0, ...times);
  return latest > 0 ? { ready: true, since: timestamp(latest) } : { ready: true };
}

function fieldsOf(item: unknown): Record<string, unknown> {
  if (item instanceof Map) return Object.fromEntries(item as Map<string, unknown>);
  return isMap(item) ? item : {};
}

function isMet({ status, type, reason }: Record<string, unknown>): boolean {
  return status === 'True' && Boolean(type) && Boolean(reason);
}
