import compareVersions from 'semver/functions/compare.js';
import validVersion from 'semver/functions/valid.js';
import { CustomResourceDefinition } from '../../../types/builtin.js';
import type { KubeObject } from '../../../types/object.js';
import { canonicalJson } from '../../../formats/digest.js';
import { differences, type Difference } from './drift.js';
import type { Applied } from './managed-fields.js';
import { differsWhereOverridden } from './overridden.js';
import { markOf, type Mark } from '../../../slices/mark.js';
import type { Entry } from '../../../slices/plan.js';
import { providedShare, type Share } from '../../../slices/rules.js';

/** What an entry needs, given its object. */
export type Comparison =
  /** The object is as the entry wants it, whichever set owns it. */
  | { type: 'applied' }
  /** Write the manifest. With `drift`, it was applied before and the object has been changed since. With `overridden`, its overrides now ask for something else. */
  | { type: 'write'; drift?: Difference[]; overridden?: true }
  /** Write only the mark. */
  | { type: 'mark' }
  /** It cannot be made again until it has gone. */
  | { type: 'terminating' }
  | { type: 'conflict'; message: string };

export interface ComparisonOptions {
  /** The differences that were left in the server's reply to the last write. */
  respelled?: ReadonlySet<string> | undefined;
  /** The set that the mark names no longer exists. */
  ownerGone?: boolean | undefined;
  /** The entry, as it is now, has been applied before. */
  wasApplied?: boolean | undefined;
  /** What other sets list for this object. */
  listings?: readonly { set: string; object: KubeObject }[] | undefined;
}

export function compareObject(entry: Entry, live: Applied | undefined, options: ComparisonOptions = {}): Comparison {
  const comparison: Comparison = live ? compareLive(entry, live, options) : { type: 'write' };
  if (comparison.type !== 'write' || comparison.drift || !live || !entry.rules.shared) return comparison;
  for (const { set, object } of options.listings ?? []) {
    const lost = unserved(object, entry.manifest);
    if (lost) return { type: 'conflict', message: `it would stop serving version ${lost}, which the set ${set} uses` };
  }
  return comparison;
}

function compareLive(entry: Entry, live: Applied, options: ComparisonOptions): Comparison {
  const { respelled, ownerGone, wasApplied } = options;
  if (live.metadata.deletionTimestamp) return { type: 'terminating' };
  const mark = ownerGone ? undefined : markOf(live);
  if (mark && mark.set !== entry.mark.set) return compareShared(entry, live, mark);
  const provided = mark ? undefined : providedShare(live.metadata.annotations);
  if (provided && provided.name === entry.rules.shared?.name && compareShares(entry.rules.shared, provided) < 0) {
    const lacking = unserved(entry.manifest, live);
    const message = `it is kept at version ${provided.version} of ${provided.name}, which does not serve ${lacking}`;
    return lacking ? { type: 'conflict', message } : { type: 'applied' };
  }

  const same = (a: Mark | undefined, b: Mark): boolean =>
    canonicalJson({ ...a, overridden: b.overridden }) === canonicalJson(b);
  if (entry.rules.createOnly) {
    // A changed manifest is no reason to write, so any hash will do.
    return { type: mark?.hash && same({ ...mark, hash: entry.mark.hash }, entry.mark) ? 'applied' : 'mark' };
  }
  if (entry.rules.editable && (wasApplied || keepsEdits(mark, entry.mark)))
    return { type: same(mark, entry.mark) ? 'applied' : 'mark' };
  if (!same(mark, entry.mark)) return { type: 'write' };
  const drift = differences(live, entry.manifest, true).filter(({ digest }) => !respelled?.has(digest));
  if (drift.length > 0) return { type: 'write', drift };
  const isOutdated = mark!.overridden !== entry.mark.overridden && differsWhereOverridden(entry, live);
  return isOutdated ? { type: 'write', overridden: true } : { type: 'applied' };
}

/** An object with no mark has been replaced whole, or was there before the set. Either way its content is somebody's edit. */
function keepsEdits(mark: Mark | undefined, wanted: Mark): boolean {
  return !mark || (mark.hash === wanted.hash && (mark.editable ?? wanted.editable) === wanted.editable);
}

function compareShared({ manifest, mark, rules }: Entry, live: Applied, owner: Mark): Comparison {
  const conflict = (why: string): Comparison => ({
    type: 'conflict',
    message: `it belongs to the set ${owner.set}, and ${why}`,
  });
  if (rules.shared && rules.shared.name === owner.shared?.name) {
    if (compareShares(rules.shared, owner.shared) > 0) return { type: rules.createOnly ? 'applied' : 'write' };
    const lacking = unserved(manifest, live);
    return lacking ? conflict(`does not serve version ${lacking}`) : { type: 'applied' };
  }
  const [first] =
    rules.createOnly || rules.editable ? [] : differences(live, withoutOlmLabels(manifest), owner.hash === mark.hash);
  return first ? conflict(`differs from this manifest at ${first.path}`) : { type: 'applied' };
}

/** These say which operator installed an object, so two operators that ship the same one differ in them. */
function withoutOlmLabels(manifest: KubeObject): KubeObject {
  const isOlms = (key: string): boolean => key.startsWith('olm.') || key.startsWith('operators.coreos.com/');
  const labels = Object.fromEntries(Object.entries(manifest.metadata.labels ?? {}).filter(([key]) => !isOlms(key)));
  return { ...manifest, metadata: { ...manifest.metadata, labels } };
}

/** Orders shares by version. An absent share ranks lowest. */
export function compareShares(a: Share | undefined, b: Share | undefined): number {
  const [first, second] = [a, b].map((share) => validVersion(share?.version) ?? '0.0.0-0');
  return compareVersions(first!, second!);
}

/** A version that one CRD serves and the other does not. */
export function unserved(wanted: KubeObject, actual: KubeObject): string | undefined {
  const served = (object: KubeObject): string[] => {
    const versions = CustomResourceDefinition.matches(object) ? object.spec?.versions : undefined;
    return Array.isArray(versions) ? versions.filter((version) => version?.served).map(({ name }) => name) : [];
  };
  return served(wanted).find((version) => !served(actual).includes(version));
}
