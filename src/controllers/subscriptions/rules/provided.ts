import { isDeepStrictEqual } from 'node:util';
import { canonicalJson, digest } from '../../../formats/digest.js';
import {
  ClusterRole,
  CustomResourceDefinition,
  type KubeObject,
  type Unstructured,
  type Write,
} from '../../../index.js';
import { Refusal } from '../../../olm/refusal.js';
import type { ParsedCsv } from '../../../olm/render/csv.js';
import { renderUserRoles } from '../../../olm/render/rbac.js';
import { readEntry } from '../../../slices/entry.js';
import { markOf } from '../../../slices/mark.js';
import { providedAnnotations } from '../../../slices/names.js';
import { enoPrefix, providedShare } from '../../../slices/rules.js';
import { compareShares, unserved } from '../../slices/rules/comparison.js';
import { neverAVersion } from '../../slices/rules/writes.js';
import { localSetKey, type Operator } from './operator.js';
import { planFor } from './plans.js';
import { olmLabel } from './operator-keys.js';
import { annotate } from './records.js';
import { isHop, type Candidate } from './run.js';

// A provided object is one that Weir writes with its own rights, for an operator whose account may not. The set lists it
// and leaves it alone. Whoever can write slices can forge all of a set, so the content always comes from a global catalog.

/** Whether an OperatorGroup that exists names the account, and the catalog is a global one. */
export function isProvidedFor({ groups }: Operator, source: { namespace: string }, globalNamespace: string): boolean {
  return source.namespace === globalNamespace && groups.length === 1 && Boolean(groups[0]!.spec?.serviceAccountName);
}

/** A CRD, or a role for its users. Not a CRD with a conversion webhook, whose server sees every namespace's resources. */
export function mayBeProvided(object: KubeObject, csv: ParsedCsv): boolean {
  if (CustomResourceDefinition.matches(object)) return object.spec?.conversion?.strategy !== 'Webhook';
  const { name } = object.metadata;
  return ClusterRole.matches(object) && renderUserRoles(csv).some(({ metadata }) => metadata.name === name);
}

/** The installed version, fetched only for its provided objects. It becomes no set. */
export function isRepair({ purpose, offer }: Candidate): boolean {
  return purpose === 'installed' && offer !== undefined;
}

const notApplied = { [`${enoPrefix}disable-reconciliation`]: 'true', [providedAnnotations.by]: 'true' };

/** The object as its set lists it. One that was read back from a set may have been provided before. */
export function asListed(object: Unstructured, provided: boolean): Unstructured {
  if (provided) return annotate(object, notApplied);
  const { annotations = {} } = object.metadata;
  if (!(providedAnnotations.by in annotations)) return object;
  const others = Object.entries(annotations).filter(([key]) => !(key in notApplied));
  return { ...object, metadata: { ...object.metadata, annotations: Object.fromEntries(others) } };
}

/** The object as Weir writes it. */
export function asProvided(object: Unstructured, { bundle }: Candidate): Unstructured {
  const { package: pkg, version } = bundle!.release;
  return annotate(readEntry(object).manifest, {
    [providedAnnotations.by]: `${pkg}@${version}`,
    [providedAnnotations.hash]: digest(canonicalJson(contentOf(object))),
  });
}

const contentOf = ({ spec, rules }: Unstructured): unknown => spec ?? rules;

export interface Provision {
  /** From `asProvided`. */
  readonly object: Unstructured;
  readonly live: Unstructured | undefined;
  /** What the server would make of `live`, if it would accept the write. */
  readonly result: Unstructured | undefined;
}

/** Whether the live object has this content already. */
export function isSame({ live, result }: Provision): boolean {
  return live !== undefined && result !== undefined && isDeepStrictEqual(contentOf(result), contentOf(live));
}

/** Whether this content is the last that Weir wrote to the live object. */
export function wasWritten({ object, live }: Provision): boolean {
  const hashOf = ({ metadata }: KubeObject): unknown => metadata.annotations?.[providedAnnotations.hash];
  return live !== undefined && hashOf(live) === hashOf(object);
}

/** The writes for a candidate's provided objects. Throws a `Refusal` if it needs a CRD that is not its to write. */
export function provisionWrites(operator: Operator, candidate: Candidate, provisions: readonly Provision[]): Write[] {
  const isForeign = ({ live }: Provision): boolean =>
    Boolean(live) && ownerOf(live!, operator)?.name !== operator.package;
  const foreign = provisions.filter(isForeign).map(({ object }) => object.metadata.name);
  return provisions.flatMap((provision): Write[] => {
    const { object, live } = provision;
    const isCrd = CustomResourceDefinition.matches(object);
    // The roles would open another's CRD to every namespace's users.
    if (!isCrd && foreign.some((crd) => object.metadata.name.startsWith(`${crd}-`))) return [];
    const verdict = verdictOn(provision, operator, candidate);
    if (typeof verdict === 'string' && isCrd && !isRepair(candidate))
      throw new Refusal(
        'OwnerConflict',
        `${candidate.bundle!.release.name} needs the CRD ${object.metadata.name}, ${verdict}.`,
      );
    const metadata = { ...object.metadata, resourceVersion: live?.metadata.resourceVersion ?? neverAVersion };
    return verdict === true ? [{ verb: 'apply', object: { ...object, metadata } }] : [];
  });
}

/** Whether to write the object, or else why the operator cannot use the live one, as the end of a sentence. */
function verdictOn(provision: Provision, operator: Operator, candidate: Candidate): boolean | string {
  const { object, live } = provision;
  const { name, version } = candidate.bundle!.release;
  // A head can claim any version. Only a plan shows that the Subscription led to this one, and that it was approved.
  const isPlanned = isHop(candidate) && candidate.needsPlan;
  if (!live) {
    const unplanned =
      'which is absent, and no approved InstallPlan has that version; restore the CRD, or let the account create it';
    return isPlanned || planFor(operator, name)?.spec.approved === true || unplanned;
  }
  const same = isSame(provision);
  const owner = ownerOf(live, operator);
  if (owner?.name !== operator.package) {
    const whose = owner ? `belongs to the package ${owner.name}` : 'was not installed for this package';
    const remedy = `to hand it over, annotate it with ${providedAnnotations.by}=${operator.package}@0.0.0`;
    return same ? false : `which differs and ${whose}; ${owner?.set ? 'remove that operator first' : remedy}`;
  }

  const order =
    owner.version === undefined ? undefined : compareShares({ name, version }, { name, version: owner.version });
  if (order !== undefined && order < 0) {
    const lacking = unserved(object, live);
    return lacking
      ? `whose version ${lacking} is not served by ${owner.name} ${owner.version}; choose a later version`
      : false;
  }
  const isOwnSet = owner.set === localSetKey(operator);
  // That set would put its own manifest back.
  if (owner.set && !isOwnSet)
    return same || order === 0 ? false : `which the set ${owner.set} keeps at ${owner.version}; upgrade that first`;

  if (isPlanned) return !(same && wasWritten(provision) && order === 0);
  // With no plan, Weir only keeps up what is there already.
  if (wasWritten(provision)) return !same;
  return order === undefined ? same : order === 0 && (isOwnSet || candidate.purpose === 'republished');
}

/** The package that an object was installed for: by a set, as a provided object, or by OLM, which records no version. */
export function ownerOf(
  live: KubeObject,
  { namespace, package: pkg }: Pick<Operator, 'namespace' | 'package'>,
): { name: string; version?: string; set?: string } | undefined {
  const mark = markOf(live);
  if (mark) return mark.shared && { ...mark.shared, set: mark.set };
  const [ownLabel] = Object.keys(olmLabel(namespace, pkg));
  const packages = Object.keys(live.metadata.labels ?? {}).flatMap((label) =>
    label === ownLabel ? pkg : (/^operators\.coreos\.com\/(.+)\.[^.]+$/.exec(label)?.[1] ?? []),
  );
  const name = packages.find((each) => each !== pkg) ?? packages[0];
  return providedShare(live.metadata.annotations) ?? (name === undefined ? undefined : { name });
}
