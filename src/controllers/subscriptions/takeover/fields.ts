import type { KubeObject, Unstructured } from '../../../index.js';
import { olmMarks } from '../../../olm/names.js';
import { withoutNulls } from '../../../olm/render/csv.js';
import { isCrd } from '../../../olm/render/shipped.js';
import { isMap } from '../../../types/json.js';
import type { ManagedFields } from '../../../types/object.js';
import { fieldsOf, isWhole, ownManager, valueAt, type FieldSet } from '../../slices/rules/managed-fields.js';
import { alongsideIn } from './marks.js';
import { csvNamesOf, type OlmOperator } from './read.js';
import { isRbac } from './sort.js';

const olmManagers = new Set(['olm', 'catalog', 'olm.install']);
const bookkeeping = /^olm\.(managed|owner(\.kind|\.namespace)?|deployment-spec-hash|permissions\.hash)$/;

const isOlms = ({ manager = '', subresource }: ManagedFields): boolean => olmManagers.has(manager) && !subresource;

function union(sets: readonly FieldSet[]): FieldSet {
  const members = new Set(sets.flatMap((set) => Object.keys(set)));
  return Object.fromEntries([...members].map((member) => [member, union(sets.flatMap((set) => set[member] ?? []))]));
}

/** `all` is what any manager has. It tells a value that is owned whole from a map whose every key is another's. */
function pick(value: unknown, fields: FieldSet, all: FieldSet): unknown {
  if (isWhole(all)) return value;
  const owned = Object.keys(fields).filter((member) => member !== '.' && valueAt(value, member) !== undefined);
  const picked = (member: string): unknown => pick(valueAt(value, member), fields[member]!, all[member]!);
  if (!Array.isArray(value)) return Object.fromEntries(owned.map((member) => [member.slice(2), picked(member)]));
  return value.flatMap((item: unknown) => {
    const member = owned.find((each) => valueAt(value, each) === item);
    if (!member) return [];
    return isMap(item) ? { ...(JSON.parse(member.slice(2)) as object), ...(picked(member) as object) } : item;
  });
}

/** Weir has OLM's share of an object that two operators ship, once the first of them is taken over. */
const isInstallers = (manager: ManagedFields): boolean => isOlms(manager) || ownManager([manager]) !== undefined;

/**
 * The manifest that a shipped object was made from: the fields that OLM wrote. What others have added since stays theirs,
 * so no hop removes it, and no value that they put in a Secret reaches a slice. A CRD or a role is of use only whole.
 */
export function manifestOf(live: Unstructured): Unstructured {
  const { apiVersion, kind, metadata, status, ...body } = live;
  const { managedFields = [] } = metadata;
  const fields = union(managedFields.filter(isInstallers).map(fieldsOf));
  const written = isWhole(fields) ? {} : pick(live, fields, union(managedFields.map(fieldsOf)));
  const { metadata: { labels, annotations } = {}, status: _, ...content } = written as Partial<Unstructured>;
  const shippedOf = (entries: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(entries).filter(([key]) => !isAddedByInstaller(key)));
  return withoutNulls({
    apiVersion,
    kind,
    metadata: { name: metadata.name, labels: shippedOf(labels), annotations: shippedOf(annotations) },
    ...(isCrd(live) || isRbac(live) ? body : content),
    ...('aggregationRule' in body && { rules: undefined }),
  });
}

function isAddedByInstaller(key: string): boolean {
  const prefixes = [olmMarks.alongside, 'operators.coreos.com/', 'weir.dev/'];
  return bookkeeping.test(key) || prefixes.some((prefix) => key.startsWith(prefix));
}

/** The labels and annotations by which OLM keeps track of an object, less those that Weir sets too. */
export function olmKeysOn(object: KubeObject, install: OlmOperator): Record<'labels' | 'annotations', string[]> {
  const { labels = {}, managedFields = [] } = object.metadata;
  const own = fieldsOf(ownManager(managedFields))['f:metadata'];
  const csvs = csvNamesOf(install);
  return {
    labels: Object.keys(labels).filter((key) => bookkeeping.test(key) && !own?.['f:labels']?.[`f:${key}`]),
    annotations: alongsideIn(install.namespace, object)
      .filter(({ key, csv }) => csvs.includes(csv) && !own?.['f:annotations']?.[`f:${key}`])
      .map(({ key }) => key),
  };
}

/**
 * `managedFields` with OLM's share given to Weir, so that the next apply removes what its manifest lacks. Undefined if
 * there is nothing to give. Owners and a CRD's annotations may be about other operators, and so go to nobody.
 */
export function inheritedFields({
  apiVersion,
  metadata: { managedFields = [] },
}: KubeObject): ManagedFields[] | undefined {
  if (!managedFields.some(isOlms)) return undefined;
  const applier = { manager: 'weir', operation: 'Apply', apiVersion, fieldsType: 'FieldsV1' };
  const own = managedFields.find(({ manager, operation }) => manager === 'weir' && operation === 'Apply');
  const theirs = union(managedFields.filter(isOlms).map(fieldsOf));
  const { 'f:ownerReferences': owners, 'f:annotations': notes = {}, ...rest } = theirs['f:metadata'] ?? {};
  const kept = Object.entries(notes).filter(([member]) => !member.startsWith(`f:${olmMarks.alongside}`));
  const metadata = { ...rest, ...(kept.length > 0 && { 'f:annotations': Object.fromEntries(kept) }) };
  const fieldsV1 = union([fieldsOf(own), { ...theirs, 'f:metadata': metadata }]);
  return [...managedFields.filter((each) => each !== own && !isOlms(each)), { ...applier, ...own, fieldsV1 }];
}
