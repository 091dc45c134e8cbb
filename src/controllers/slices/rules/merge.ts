import { canonicalJson } from '../../../formats/digest.js';
import { isMap } from '../../../types/json.js';
import type { Unstructured } from '../../../types/object.js';
import {
  fieldsOf,
  isKubectl,
  isListMember,
  isWhole,
  itemWithKey,
  managersOf,
  ownManager,
  valueAt,
} from './managed-fields.js';
import type { Applied, FieldSet } from './managed-fields.js';

/** A field or an item that the live object has and the manifest does not. An apply would keep it. */
export interface Extra {
  /** Tells it from every other, as `.spec.ports[{"port":80}]`. */
  readonly id: string;
  /** The names of the fields that lead to it, with no indexes. */
  readonly fields: readonly string[];
  /** A controller wrote it, and Weir has no share in it. The rest are defaults, or were written by hand. */
  readonly controlled: boolean;
}

/** Who owns what at one place in an object. */
interface Owners {
  readonly weir: FieldSet | undefined;
  readonly others: readonly { readonly fields: FieldSet; readonly isController: boolean }[];
}

type Place = Pick<Extra, 'id' | 'fields'>;

/**
 * The object that an apply of the manifest would make, as the body of an update, but without the extras in `dropped`.
 * Unlike an apply, an update can take out a field that Weir does not own. Also returns the extras that it kept.
 */
export function merge(
  manifest: Unstructured,
  live: Applied,
  dropped: readonly string[],
): { object: Unstructured; extras: Extra[] } {
  const extras: Extra[] = [];
  const keeps = ({ weir, others }: Owners, place: Place): boolean => {
    if ((weir && others.length === 0) || dropped.includes(place.id)) return false;
    extras.push({ ...place, controlled: !weir && others.some(({ isController }) => isController) });
    return true;
  };

  const mergeValue = (wanted: unknown, actual: unknown, owners: Owners, place: Place): unknown => {
    const sets = [owners.weir ?? [], owners.others.map(({ fields }) => fields)].flat();
    if (sets.length > 0 && sets.every(isWhole)) return wanted;
    if (isMap(wanted) && isMap(actual)) return mergeMap(wanted, actual, owners, place);
    const member = sets.flatMap((set) => Object.keys(set)).find(isListMember);
    if (!member || !Array.isArray(wanted) || !Array.isArray(actual)) return wanted;
    return mergeList(wanted, actual, JSON.parse(member.slice(2)), owners, place);
  };

  const mergeMap = (wanted: object, actual: object, owners: Owners, { id, fields }: Place): object =>
    Object.fromEntries(
      Object.keys({ ...actual, ...wanted }).flatMap((name) => {
        const [ours, theirs] = [valueAt(wanted, `f:${name}`), valueAt(actual, `f:${name}`)];
        const within = ownersOf(owners, (set) => set[`f:${name}`]);
        const place = { id: `${id}.${name}`, fields: [...fields, name] };
        if (ours !== undefined) return [[name, mergeValue(ours, theirs, within, place)]];
        if (!keeps(within, place)) return [];
        // Of a value that Weir shares with others, its own part goes.
        const isShared = within.weir !== undefined && !isWhole(within.weir);
        return [[name, isShared ? mergeValue(Array.isArray(theirs) ? [] : {}, theirs, within, place) : theirs]];
      }),
    );

  const mergeList = (wanted: unknown[], actual: unknown[], sample: unknown, owners: Owners, list: Place): unknown[] => {
    const merged = new Map<unknown, unknown>();
    const kept = actual.filter((item) => {
      const key = isMap(sample)
        ? Object.fromEntries(Object.keys(sample).map((name) => [name, valueAt(item, `f:${name}`)]))
        : item;
      const within = ownersOf(
        owners,
        (set) => Object.entries(set).find(([name]) => name !== '.' && valueAt([item], name))?.[1],
      );
      const place = { ...list, id: `${list.id}[${canonicalJson(key)}]` };
      const ours = itemWithKey(wanted, key);
      if (ours !== undefined) merged.set(ours, mergeValue(ours, item, within, place));
      return ours === undefined && keeps(within, place);
    });
    return [...wanted.map((item) => merged.get(item) ?? item), ...kept];
  };

  const managers = managersOf(live);
  const own = ownManager(managers);
  const others = managers
    .filter((manager) => manager !== own)
    .map((manager) => ({ fields: fieldsOf(manager), isController: manager.manager !== 'weir' && !isKubectl(manager) }));
  const { managedFieldsJson, ...metadata } = live.metadata;
  const object = mergeMap(manifest, { ...live, metadata }, { weir: fieldsOf(own), others }, { id: '', fields: [] });
  return { object: object as Unstructured, extras };
}

function ownersOf({ weir, others }: Owners, within: (set: FieldSet) => FieldSet | undefined): Owners {
  return {
    weir: weir && within(weir),
    others: others.flatMap((other) => {
      const fields = within(other.fields);
      return fields ? { ...other, fields } : [];
    }),
  };
}
