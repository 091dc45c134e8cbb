import { isMap } from '../types/json.js';
import { timestamp, type KubeObject, type ManagedFields } from '../types/object.js';
import { CostMeter, type CelBudget, type Compiler, type Program } from './cel.js';
import { staleStatus, unreadyByKind, type Unready } from './kstatus.js';
import type { Rules } from './rules.js';

export interface Check {
  annotation: string;
  program: Program;
}

/** `since` is there when the object's own conditions tell. `deferred` means that the budget was spent: ask again later. */
export type Readiness = { ready: true; since?: string } | ({ ready: false; deferred?: true } & Unready);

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

/** Objects are never changed in place, so a later run spends its budget on those that have not had their turn. */
const verdicts = new WeakMap<KubeObject, { checks: readonly Check[]; readiness: Readiness }>();

/** By the object's CEL checks if it has any, and otherwise by its kind. */
export function readinessOf(live: KubeObject, checks: readonly Check[] = [], budget?: CelBudget): Readiness {
  const unready = live.metadata.deletionTimestamp
    ? { why: 'it is being deleted' }
    : (checks.length > 0 ? staleForChecks : unreadyByKind)(live);
  if (unready) return { ready: false, ...unready };
  if (checks.length === 0) return { ready: true };

  const known = verdicts.get(live);
  if (known?.checks === checks) return known.readiness;
  if (budget?.spent) return { ready: false, why: 'its checks wait their turn', deferred: true };
  const readiness = runChecks(live, checks, new CostMeter(budget));
  verdicts.set(live, { checks, readiness });
  return readiness;
}

/** On a kind with no status subresource, writing the status makes a new generation, so a current status is one behind. */
function staleForChecks(live: KubeObject): Unready | undefined {
  const stale = staleStatus(live);
  if (!stale || !writesStatusWithSpec(live)) return stale;
  return staleStatus({ ...live, metadata: { ...live.metadata, generation: live.metadata.generation! - 1 } });
}

function writesStatusWithSpec({ metadata }: KubeObject): boolean {
  // The cache of applied objects keeps managed fields as JSON.
  const { managedFields, managedFieldsJson = '[]' } = metadata as typeof metadata & { managedFieldsJson?: string };
  return (managedFields ?? (JSON.parse(managedFieldsJson) as ManagedFields[])).some(({ subresource, fieldsV1 }) => {
    const status = (fieldsV1 as Record<string, unknown> | undefined)?.['f:status'];
    return !subresource && isMap(status) && 'f:observedGeneration' in status;
  });
}

function runChecks(live: KubeObject, checks: readonly Check[], meter: CostMeter): Readiness {
  let latest = 0;
  for (const { annotation, program } of checks) {
    try {
      const result = program(live, meter);
      if (result === true) continue;
      const condition = Array.isArray(result) ? result.filter(isMap).find(isMet) : undefined;
      if (!condition) return { ready: false, why: `${annotation} does not pass${hintFor(result)}` };
      const { lastTransitionTime: time } = condition;
      if (typeof time === 'string') latest = Math.max(latest, Date.parse(time) || 0);
    } catch (error) {
      return { ready: false, why: `annotation ${annotation} was stopped: ${(error as Error).message}`, failed: true };
    }
  }
  return latest > 0 ? { ready: true, since: timestamp(latest) } : { ready: true };
}

/** CEL's own error is left out, since it may quote the object. */
function hintFor(result: unknown): string {
  if (result === undefined) return ': a field that it reads is missing, or of another type';
  return result === false || Array.isArray(result) ? '' : ': it gives neither a boolean nor a list of conditions';
}

function isMet({ status, type, reason }: Record<string, unknown>): boolean {
  return status === 'True' && Boolean(type) && Boolean(reason);
}
