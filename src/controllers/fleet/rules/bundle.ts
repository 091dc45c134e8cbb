import { digest } from '../../../formats/digest.js';
import type { ManifestBundle, ManifestConfig, ResourceId } from '../../../types/manifest-bundle.js';
import { groupOf, type Unstructured } from '../../../types/object.js';
import type { ResourceSlice } from '../../../types/resource-slice.js';
import type { Compiler } from '../../../slices/cel.js';
import { isKept } from '../../../slices/kept.js';
import { manifestAnnotations } from '../../../slices/names.js';
import { groupKindOf, kindFromId, placed } from '../../../slices/identity.js';
import { planSet, type Entry } from '../../../slices/plan.js';
import { enoPrefix, type Rules } from '../../../slices/rules.js';
import { partNamesOf, type SetContent } from '../../../slices/set.js';
import type { Envelope } from './envelope.js';
import { guessPlural, type Kinds } from '../kinds.js';
import { inheritedFrom, isCascadeOrphan, type Executor } from './deliveries.js';
import { hasManifestHash, manifestHashAnnotation, readyCondition, readyExpressions } from './ready-rules.js';

export const bundleLimits = {
  /** OCM's agent drops a bundle whose manifests take more, and says nothing. */
  manifestBytes: 512_000,
  /** OCM's agent applies everything again every four to six minutes, and has no other interval. */
  shortestInterval: 240_000,
};

export interface BundleOptions extends Executor {
  kinds: Kinds;
  compile?: Compiler | undefined;
}

/** One manifest of a bundle. */
export interface BundledEntry {
  /** What the status calls it. */
  name: string;
  manifest: Unstructured;
  id: ResourceId;
  rules: Rules;
  /** Its own options, if it needs any. OCM's agent ignores them, and `orphaned`, if the plural in `id` is wrong. */
  config: ManifestConfig | undefined;
  orphaned: boolean;
  /** The annotations that were taken off the manifest, for `weir agent`. */
  directives: Record<string, string> | undefined;
}

/** A slice, as a bundle. */
export interface SliceBundle {
  slice: ResourceSlice;
  /** What the status calls each of the slice's entries. */
  entries: readonly string[];
  /** In the order of the bundle's manifests. */
  bundled: BundledEntry[];
  /** What the status calls each of the slice's tombstones. */
  tombstones: string[];
  /** By entry, or under the slice's name. A slice with any is not sent, since leaving an entry out deletes its object. */
  faults: Map<string, string>;
  bundle: ManifestBundle;
}

/** Fills an empty bundle, which OCM's agent would drop. It exists in every cluster, and is only read. */
const placeholder = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-system' } };
const placeholderId = { group: '', resource: 'namespaces', namespace: '', name: placeholder.metadata.name };

/** The parts' bundles in order, then the head's. */
export function bundlesOf(set: SetContent, options: BundleOptions): SliceBundle[] {
  const { head } = set;
  const orphansAll = isCascadeOrphan(head);
  const deleting = head.metadata.deletionTimestamp !== undefined;
  const plan = planSet(set, { ...options, namespaced: (id) => options.kinds.get(kindFromId(id).name)?.namespaced });

  return [...set.parts, head].map((slice) => {
    const { name } = slice.metadata;
    const entries = plan.layout.get(name)!;
    const faults = new Map<string, string>();
    const [bundled, tombstones]: [BundledEntry[], Entry[]] = [[], []];
    for (const { object, index, tombstone } of set.entries.filter((listed) => listed.slice === name)) {
      const entry = plan.entries.get(entries[index]!);
      const fault = entry ? whyUndeliverable(entry, deleting) : plan.faults.get(entries[index]!);
      if (fault !== undefined) faults.set(entries[index]!, fault);
      else if (entry!.tombstone) tombstones.push(entry!);
      else if (!tombstone) bundled.push(bundleEntry(entry!, object!, options.kinds, orphansAll));
    }

    const bytes = bytesOf(bundled.map(({ manifest }) => manifest));
    if (bytes > bundleLimits.manifestBytes) {
      const message = `the manifests of ${name} take ${bytes} bytes, and OCM's agent takes at most ${bundleLimits.manifestBytes} in one slice`;
      for (const item of bundled) faults.set(item.name, message);
    }
    if (options.refusal) for (const entry of [name, ...entries]) faults.set(entry, options.refusal);
    const weir: Envelope = {
      namespace: head.metadata.namespace!,
      set: head.metadata.name,
      ...(slice === head ? { parts: partNamesOf(head), annotations: inheritedFrom(head) } : { part: name }),
      manifests: bundled.length,
      directives: Object.fromEntries(bundled.flatMap(({ directives }, at) => (directives ? [[at, directives]] : []))),
      tombstones: tombstones.map(({ manifest }) => tombstoneOf(manifest)),
    };
    const bundle = { ...contentOf(bundled), ...executerOf(options), weir };
    return { slice, entries, bundled, tombstones: tombstones.map(({ id }) => id), faults, bundle };
  });
}

export function bytesOf(manifests: readonly object[]): number {
  return manifests.reduce((sum, manifest) => sum + Buffer.byteLength(JSON.stringify(manifest)), 0);
}

function whyUndeliverable({ manifest, rules, tombstone, patch }: Entry, deleting: boolean): string | undefined {
  const cannot = (what: string): string => `${what} cannot be delivered to a cluster: OCM's agent has nothing like it`;
  if (patch) return cannot('a Patch');
  if (rules.overrides.length > 0) return cannot(`annotation ${enoPrefix}overrides`);
  if (rules.readinessGroup !== undefined) return cannot(`annotation ${enoPrefix}readiness-group`);
  if (rules.deletionGroup !== undefined) return cannot(`annotation ${enoPrefix}deletion-group`);
  if (tombstone) {
    // A head that orphans is sent once more before it is withdrawn, and its tombstones must not prevent that.
    const kept = !deleting && !isVolume(manifest) && isOrphaned({ manifest, rules });
    return kept ? cannot('a tombstone for an object that is otherwise kept') : undefined;
  }
  if ('generateName' in manifest.metadata) return cannot('metadata.generateName');
  if ((rules.interval ?? Infinity) < bundleLimits.shortestInterval) return cannot('a reconcile interval under 4m');
  const foreign = rules.checks.find(([, expression]) => /\bcompareResourceQuantities\s*\(/.test(expression));
  return foreign && cannot(`compareResourceQuantities, in ${foreign[0]},`);
}

function bundleEntry(entry: Entry, listed: Unstructured, kinds: Kinds, orphansAll: boolean): BundledEntry {
  const { rules, mark } = entry;
  const info = kinds.get(groupKindOf(listed));
  // If the kind's scope is unknown, the manifest keeps the namespace that its author gave it, or none.
  let manifest = info ? entry.manifest : placed(entry.manifest, listed.metadata.namespace);
  const { name, namespace = '', annotations } = manifest.metadata;
  const id = {
    group: groupOf(manifest.apiVersion),
    resource: info?.plural ?? guessPlural(manifest.kind),
    namespace,
    name,
  };

  const celExpressions = readyExpressions(entry);
  const checked = celExpressions.length > 0;
  if ((checked || rules.editable) && !rules.createOnly) {
    const hash = rules.editable ? digest(`${mark.hash} ${rules.editable}`) : mark.hash!;
    celExpressions.unshift(hasManifestHash(hash));
    manifest = {
      ...manifest,
      metadata: { ...manifest.metadata, annotations: { ...annotations, [manifestHashAnnotation]: hash } },
    };
  }
  const updateStrategy = updateStrategyOf(rules);
  const options = {
    ...(updateStrategy && { updateStrategy }),
    ...(checked && { conditionRules: [{ condition: readyCondition, type: 'CEL', celExpressions }] }),
  };
  const config = updateStrategy || checked ? { resourceIdentifier: id, ...options } : undefined;
  const taken = Object.entries(listed.metadata.annotations ?? {}).filter(([key]) => annotations?.[key] === undefined);
  // An agent of the first release does not keep volumes by itself.
  if (isVolume(manifest)) taken.push([manifestAnnotations.keep, 'true']);
  const directives = taken.length > 0 ? Object.fromEntries(taken) : undefined;
  return { name: entry.id, manifest, id, rules, config, orphaned: orphansAll || isOrphaned(entry), directives };
}

/** Undefined for a forced apply, which each bundle has as the default of its kinds. */
function updateStrategyOf({ disabled, createOnly, editable, replace, force }: Rules): ManifestConfig['updateStrategy'] {
  if (disabled) return { type: 'ReadOnly' };
  if (createOnly) return { type: 'CreateOnly' };
  if (editable) {
    // Whichever field is named, OCM's agent then skips the whole apply until the manifest changes.
    const ignoreFields = [{ condition: 'OnSpokeChange', jsonPaths: ['.data'] }];
    return { type: 'ServerSideApply', serverSideApply: { force, ignoreFields } };
  }
  if (replace) return { type: 'Update' };
  return force ? undefined : { type: 'ServerSideApply' };
}

function contentOf(bundled: readonly BundledEntry[]): ManifestBundle {
  if (bundled.length === 0) {
    const manifestConfigs = [{ resourceIdentifier: placeholderId, updateStrategy: { type: 'ReadOnly' } }];
    return { manifests: [placeholder], manifestConfigs, deleteOption: { propagationPolicy: 'Orphan' } };
  }
  // The first config that sets a strategy wins, so these come last.
  const kinds = new Map(bundled.map(({ id: { group, resource } }) => [`${resource}.${group}`, { group, resource }]));
  const defaults = [...kinds.values()].map((kind) => ({
    resourceIdentifier: { ...kind, namespace: '*', name: '*' },
    updateStrategy: { type: 'ServerSideApply', serverSideApply: { force: true } },
  }));
  const orphaningRules = bundled.filter(({ orphaned }) => orphaned).map(({ id }) => id);
  return {
    manifests: bundled.map(({ manifest }) => manifest),
    manifestConfigs: [...bundled.flatMap(({ config }) => config ?? []), ...defaults],
    deleteOption: { propagationPolicy: 'SelectivelyOrphan', selectivelyOrphans: { orphaningRules } },
  };
}

function executerOf({ account }: BundleOptions): Pick<ManifestBundle, 'executer'> {
  return account ? { executer: { subject: { type: 'ServiceAccount', serviceAccount: account } } } : {};
}

function isOrphaned({ manifest, rules }: Pick<Entry, 'manifest' | 'rules'>): boolean {
  return isKept(manifest) || rules.keep || rules.deletionStrategy === 'orphan' || rules.disabled;
}

function isVolume(manifest: Unstructured): boolean {
  return groupKindOf(manifest) === 'PersistentVolume';
}

function tombstoneOf({ apiVersion, kind, metadata: { name, namespace } }: Unstructured): Unstructured {
  return { apiVersion, kind, metadata: { name, namespace } };
}
