import { CustomResourceDefinition } from '../types/builtin.js';
import { keyOf, type KubeObject, type Unstructured } from '../types/object.js';
import type { ResourceState } from '../types/resource-slice.js';
import type { Compiler, Program } from './cel.js';
import { canonicalJson, digest } from '../formats/digest.js';
import { readEntry } from './entry.js';
import { identityOf, kindIdOf, placed } from './identity.js';
import { isFoundation, mayBeOperator, rankOf } from './kind-order.js';
import { deletionRules, type Mark } from './mark.js';
import { compileOverrides, overridesAnnotation, type Override } from './overrides.js';
import { isPatch, targetOf, type Patch } from './patch.js';
import { compileChecks, type Check } from './readiness.js';
import { enoPrefix, isCheck, parseInteger, type Rules } from './rules.js';
import { entryNameAt, type ListedObject, type SetContent } from './set.js';

/** An entry that can be carried out. */
export interface Entry {
  /** The identity of its object. */
  id: string;
  /** As `apps/v1/Deployment`. For a Patch, its target's. */
  kindId: string;
  manifest: Unstructured;
  mark: Mark;
  rules: Rules;
  checks: Check[];
  tombstone: boolean;
  patch?: Patch | undefined;
  /** What it takes to apply its overrides, if it has any. */
  overrides?: { listed: KubeObject; head: KubeObject; programs: Override<Program>[] } | undefined;
  /** Once they have been applied: the entry as it was before. */
  planned?: Entry | undefined;
  /** Its state as the slice had it when the plan was made. */
  stored: ResourceState;
}

/** Entries that are applied side by side. */
export interface Stage {
  group: number;
  entries: Entry[];
}

/** What one revision of a set asks for. */
export interface Plan {
  stages: Stage[];
  entries: Map<string, Entry>;
  /** Why each other entry cannot be carried out, by what the status calls it. */
  faults: Map<string, string>;
  /** For each slice, what the status calls each of its entries. */
  layout: Map<string, string[]>;
  /** The identities of all that the set lists, faults included. None of these is pruned. */
  listed: Set<string>;
  /** The identities of the targets of its Patches. None of these is deleted for having left the set. */
  patched: Set<string>;
  /** False if some entry names no object. It may stand for any, so then nothing is pruned. */
  complete: boolean;
  /** The lowest readiness group with a fault, which never becomes ready: among all, and among those that name a group. */
  broken: { any: number; named: number };
  /** The kinds that the set's own CRDs define, as `Widget.example.com`. */
  defined: Set<string>;
}

export interface PlanOptions {
  /** Whether a kind is namespaced. Undefined for one that is not served. */
  namespaced(kindId: string): boolean | undefined;
  /** Needed only if some entry has a readiness check or overrides. */
  compile?: Compiler | undefined;
}

/** Whether planning this set needs the CEL library. */
export function needsCel({ entries }: SetContent): boolean {
  const holdsCel = (annotation: string): boolean => isCheck(annotation) || annotation === overridesAnnotation;
  return entries.some(({ object }) => Object.keys(object?.metadata.annotations ?? {}).some(holdsCel));
}

export function planSet({ head, parts, entries }: SetContent, options: PlanOptions): Plan {
  const layout = new Map([...parts, head].map(({ metadata }) => [metadata.name, [] as string[]]));
  const builder = new PlanBuilder(head, options);
  // Tombstones go last, so that one never deletes an object that the set also wants.
  for (const listed of entries.toSorted((a, b) => Number(a.tombstone) - Number(b.tombstone))) {
    if (!layout.has(listed.slice)) layout.set(listed.slice, []);
    layout.get(listed.slice)![listed.index] = builder.add(listed);
  }
  const planned = [...builder.plan.entries.values()];
  const defined = planned.flatMap(({ manifest, tombstone }) =>
    CustomResourceDefinition.matches(manifest) && !tombstone
      ? `${manifest.spec?.names?.kind}.${manifest.spec?.group}`
      : [],
  );
  return { ...builder.plan, layout, stages: stagesOf(planned), defined: new Set(defined) };
}

/** Sorts listed objects into entries and faults. */
class PlanBuilder {
  readonly plan: Omit<Plan, 'layout' | 'stages' | 'defined'> = {
    entries: new Map(),
    faults: new Map(),
    listed: new Set(),
    patched: new Set(),
    complete: true,
    broken: { any: Infinity, named: Infinity },
  };
  readonly #programs = new Map<string, Program>();

  constructor(
    private readonly head: KubeObject,
    private readonly options: PlanOptions,
  ) {}

  /** Returns what the status calls the entry. */
  add(listed: ListedObject): string {
    const { plan, head } = this;
    const { object } = listed;
    const position = entryNameAt(listed.slice, listed.index);
    if (!object) {
      plan.complete = false;
      return this.#fault(position, listed.error!);
    }

    const namespaced = this.options.namespaced(kindIdOf(targetOf(object)));
    const located = placed(
      object,
      namespaced === false ? undefined : object.metadata.namespace || head.metadata.namespace,
    );
    const id = identityOf(located);
    const repeated = plan.listed.has(id);
    plan.listed.add(id);
    if (namespaced === undefined) plan.listed.add(identityOf(placed(object, undefined)));
    if (isPatch(object) && !listed.tombstone) plan.patched.add(identityOf(targetOf(located)));
    try {
      const entry = this.#entry(id, located, listed);
      const first = repeated ? plan.entries.get(id) : entry;
      if (!first || (!listed.tombstone && first.mark.hash !== entry.mark.hash)) {
        throw new Error(`${id} is listed twice, with different content`);
      }
      plan.entries.set(id, first);
      return id;
    } catch (error) {
      this.#breakGroupOf(object);
      return this.#fault(repeated ? position : id, (error as Error).message);
    }
  }

  #entry(id: string, object: KubeObject, { tombstone, state: stored }: ListedObject): Entry {
    const { head, options } = this;
    const { manifest, rules, patch } = readEntry(object, head);
    const hash = digest(canonicalJson(rules.overrides.length > 0 ? [manifest, rules.overrides] : manifest));
    const { shared, editable } = rules;
    const mark = { set: keyOf(head.metadata), id, hash, ...deletionRules(rules), shared, editable };
    const checks = tombstone ? [] : compileChecks(rules, (expression) => this.#program(expression));
    const entry = { id, kindId: kindIdOf(targetOf(manifest)), manifest, mark, rules, checks, tombstone, patch, stored };
    // A Patch that is withdrawn leaves its target as it is.
    if (patch && tombstone) return { ...entry, tombstone: false, rules: { ...rules, disabled: true } };
    const programs = compileOverrides(rules.overrides, options.compile!);
    return programs.length > 0 ? { ...entry, overrides: { listed: object, head, programs } } : entry;
  }

  #program(expression: string): Program {
    if (!this.#programs.has(expression)) this.#programs.set(expression, this.options.compile!(expression));
    return this.#programs.get(expression)!;
  }

  #fault(name: string, message: string): string {
    this.plan.faults.set(name, message);
    return name;
  }

  #breakGroupOf({ kind, metadata }: KubeObject): void {
    const { broken } = this.plan;
    const text: unknown = metadata.annotations?.[`${enoPrefix}readiness-group`];
    const named = typeof text === 'string' ? parseInteger(text) : undefined;
    broken.any = Math.min(broken.any, named ?? defaultGroup(kind));
    broken.named = Math.min(broken.named, named ?? Infinity);
  }
}

const defaultGroup = (kind: string): number => (isFoundation(kind) ? -100 : 0);

function stagesOf(entries: Entry[]): Stage[] {
  const stages = new Map<string, Stage & { rank: number }>();
  for (const entry of entries) {
    const { manifest, rules, tombstone, patch } = entry;
    // A Patch follows what may make its target.
    const applyRank = patch ? 50 : rankOf(manifest.kind);
    const group = rules.readinessGroup ?? (tombstone ? 0 : defaultGroup(manifest.kind));
    // Within a group, tombstones follow the rest, in the opposite order by kind and with operators after their peers.
    const rank = tombstone ? 100 - rankOf(manifest.kind) + Number(mayBeOperator(manifest)) / 2 : applyRank;
    const key = `${group} ${rank}`;
    if (!stages.has(key)) stages.set(key, { group, rank, entries: [] });
    stages.get(key)!.entries.push(entry);
  }
  return [...stages.values()].sort((a, b) => a.group - b.group || a.rank - b.rank);
}
