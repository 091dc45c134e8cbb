import type { ManifestBundle, ManifestConfig, ResourceId } from '../../types/manifest-bundle.js';
import { groupOf, type Unstructured } from '../../types/object.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { Compiler } from '../cel.js';
import { isKept } from '../deletion.js';
import { groupKindOf } from '../identity.js';
import { kindFromId, placed, planSet, type Entry } from '../plan.js';
import { enoPrefix } from '../rules.js';
import { partNamesOf, type SetContent } from '../set.js';
import type { Envelope } from './envelope.js';
import { guessPlural, type KindFacts } from './kinds.js';
import { inheritedFrom, type Authority } from './moves.js';
import { hasManifestHash, manifestHashAnnotation, readyCondition, readyExpressions } from './ready-rules.js';

export const bundleLimits = {
  /** OCM's agent drops a bundle whose manifests take more, and says nothing. */
  manifestBytes: 512_000,
  /** It applies everything again every four to six minutes, and has no other interval. */
  shortestInterval: 240_000,
};

export interface BundleOptions extends Authority {
  /** By `Kind.group`. */
  kinds: ReadonlyMap<string, KindFacts>;
  compile?: Compiler | undefined;
}

/** One manifest of a bundle. */
export interface Shipped {
  entry: Entry;
  id: ResourceId;
  /** Whether an agent has a rule to evaluate before the object counts as ready. */
  checked: boolean;
  /** Whether it would come to harm if the agent matched none of its options. */
  configured: boolean;
}

/** A slice, as a bundle. */
export interface Parcel {
  slice: ResourceSlice;
  /** What the status calls each of the slice's entries. */
  entries: readonly string[];
  /** In the order of the bundle's manifests. */
  shipped: Shipped[];
  tombstones: Entry[];
  /** By entry, or under the slice's name. Leaving an entry out would delete its object, so with any, nothing is sent. */
  faults: Map<string, string>;
  bundle: ManifestBundle;
}

/** It exists in every cluster, and is only read. */
const standIn = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-system' } };
const standInId = { group: '', resource: 'namespaces', namespace: '', name: standIn.metadata.name };

/** The parts' parcels in order, then the head's. */
export function parcelsOf(set: SetContent, options: BundleOptions): Parcel[] {
  const { head } = set;
  const plan = planSet(set, { ...options, namespaced: (id) => options.kinds.get(kindFromId(id).name)?.namespaced });

  return [...set.parts, head].map((slice) => {
    const { name } = slice.metadata;
    const entries = plan.layout.get(name)!;
    const faults = new Map<string, string>();
    const [shipped, tombstones]: [Shipped[], Entry[]] = [[], []];
    const [manifests, configs]: [Unstructured[], ManifestConfig[]] = [[], []];
    const directives: NonNullable<Envelope['directives']> = {};

    for (const { object, index, tombstone } of set.entries.filter((listed) => listed.slice === name)) {
      const entry = plan.entries.get(entries[index]!);
      const fault = entry ? inexpressible(entry) : plan.faults.get(entries[index]!);
      if (fault !== undefined) faults.set(entries[index]!, fault);
      else if (entry!.tombstone) tombstones.push(entry!);
      else if (!tombstone) {
        const { manifest, config, ...item } = ship(entry!, object!, options);
        const taken = Object.entries(object!.metadata.annotations ?? {}).filter(([key]) => isDirective(key, entry!));
        if (taken.length > 0) directives[manifests.length] = Object.fromEntries(taken);
        shipped.push(item);
        manifests.push(manifest);
        if (config) configs.push(config);
      }
    }

    const bytes = bytesOf(manifests);
    if (bytes > bundleLimits.manifestBytes) {
      const message = `the manifests of ${name} take ${bytes} bytes, and OCM's agent takes at most ${bundleLimits.manifestBytes} in one slice`;
      for (const { entry } of shipped) faults.set(entry.id, message);
    }
    if (options.refusal) for (const entry of [name, ...entries]) faults.set(entry, options.refusal);
    const weir: Envelope = {
      namespace: head.metadata.namespace!,
      set: head.metadata.name,
      ...(slice === head ? { parts: partNamesOf(head), annotations: inheritedFrom(head) } : { part: name }),
      manifests: manifests.length,
      directives,
      tombstones: tombstones.map(({ manifest }) => tombstoneOf(manifest)),
    };
    const bundle = { ...contentOf(shipped, manifests, configs), ...executerOf(options), weir };
    return { slice, entries, shipped, tombstones, faults, bundle };
  });
}

export function bytesOf(manifests: readonly object[]): number {
  return manifests.reduce((sum, manifest) => sum + Buffer.byteLength(JSON.stringify(manifest)), 0);
}

function inexpressible({ manifest, rules, tombstone }: Entry): string | undefined {
  const cannot = (what: string): string => `${what} cannot be delivered to a cluster: OCM's agent has nothing like it`;
  if (rules.readinessGroup !== undefined) return cannot(`annotation ${enoPrefix}readiness-group`);
  if (rules.deletionGroup !== undefined) return cannot(`annotation ${enoPrefix}deletion-group`);
  if (tombstone)
    return isOrphaned({ manifest, rules }) ? cannot('a tombstone for an object that is otherwise kept') : undefined;
  if ('generateName' in manifest.metadata) return cannot('metadata.generateName');
  if ((rules.interval ?? Infinity) < bundleLimits.shortestInterval) return cannot('a reconcile interval under 4m');
  const foreign = rules.checks.find(([, expression]) => /\bcompareResourceQuantities\s*\(/.test(expression));
  return foreign && cannot(`compareResourceQuantities, in ${foreign[0]},`);
}

function ship(
  entry: Entry,
  listed: Unstructured,
  { kinds }: BundleOptions,
): Shipped & { manifest: Unstructured; config?: ManifestConfig } {
  const { rules, mark } = entry;
  const facts = kinds.get(groupKindOf(listed));
  // Where the scope is unknown the manifest stays as written, since only a missing namespace is the author's to put right.
  let manifest = facts ? entry.manifest : placed(entry.manifest, listed.metadata.namespace);
  const { name, namespace = '', annotations } = manifest.metadata;
  const id = {
    group: groupOf(manifest.apiVersion),
    resource: facts?.plural ?? guessPlural(manifest.kind),
    namespace,
    name,
  };

  const celExpressions = readyExpressions(entry);
  const checked = celExpressions.length > 0;
  if (checked && !rules.createOnly) {
    celExpressions.unshift(hasManifestHash(mark.hash!));
    manifest = {
      ...manifest,
      metadata: { ...manifest.metadata, annotations: { ...annotations, [manifestHashAnnotation]: mark.hash! } },
    };
  }
  const type = rules.disabled
    ? 'ReadOnly'
    : rules.createOnly
      ? 'CreateOnly'
      : rules.replace
        ? 'Update'
        : rules.force
          ? undefined
          : 'ServerSideApply';
  const config = {
    resourceIdentifier: id,
    ...(type && { updateStrategy: { type } }),
    ...(checked && { conditionRules: [{ condition: readyCondition, type: 'CEL', celExpressions }] }),
  };
  const special = checked || type !== undefined;
  return { entry, id, checked, configured: special || isOrphaned(entry), manifest, ...(special && { config }) };
}

function contentOf(shipped: Shipped[], manifests: Unstructured[], configs: ManifestConfig[]): ManifestBundle {
  if (manifests.length === 0) {
    const manifestConfigs = [{ resourceIdentifier: standInId, updateStrategy: { type: 'ReadOnly' } }];
    return { manifests: [standIn], manifestConfigs, deleteOption: { propagationPolicy: 'Orphan' } };
  }
  // The first config that sets a strategy wins, so these come last.
  const kinds = new Map(shipped.map(({ id: { group, resource } }) => [`${resource}.${group}`, { group, resource }]));
  const defaults = [...kinds.values()].map((kind) => ({
    resourceIdentifier: { ...kind, namespace: '*', name: '*' },
    updateStrategy: { type: 'ServerSideApply', serverSideApply: { force: true } },
  }));
  const orphaningRules = shipped.filter(({ entry }) => isOrphaned(entry)).map(({ id }) => id);
  return {
    manifests,
    manifestConfigs: [...configs, ...defaults],
    deleteOption: { propagationPolicy: 'SelectivelyOrphan', selectivelyOrphans: { orphaningRules } },
  };
}

function executerOf({ account }: BundleOptions): Pick<ManifestBundle, 'executer'> {
  return account ? { executer: { subject: { type: 'ServiceAccount', serviceAccount: account } } } : {};
}

function isOrphaned({ manifest, rules }: Pick<Entry, 'manifest' | 'rules'>): boolean {
  return isKept(manifest) || rules.keep || rules.deletionStrategy === 'orphan' || rules.disabled;
}

function isDirective(annotation: string, { manifest }: Entry): boolean {
  return manifest.metadata.annotations?.[annotation] === undefined;
}

function tombstoneOf({ apiVersion, kind, metadata: { name, namespace } }: Unstructured): Unstructured {
  return { apiVersion, kind, metadata: { name, namespace } };
}
