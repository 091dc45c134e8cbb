import { fieldOf, valuesAt, type FieldPath } from '../../../slices/field-path.js';
import {
  fieldsOf,
  hasKey,
  isListMember,
  isWhole,
  managersOf,
  ownManager,
  type Applied,
  type FieldSet,
} from './managed-fields.js';

/** Tells whether Weir manages anything that a path leads to in this object. */
export function managedByWeir(live: Applied | undefined): (path: FieldPath) => boolean {
  const managers = live ? managersOf(live) : [];
  const own = ownManager(managers);
  return (path) => {
    // A map that was applied empty looks like one that is owned whole, until somebody else has a field in it.
    const isShared = managers.some((other) => other !== own && reaches(fieldsOf(other), live, path, false));
    return own !== undefined && reaches(fieldsOf(own), live, path, !isShared);
  };
}

function reaches(fields: FieldSet | undefined, value: unknown, path: FieldPath, throughWhole: boolean): boolean {
  const [step, ...rest] = path;
  if (!fields || step === undefined) return fields !== undefined;
  if (isWhole(fields)) return throughWhole && (Array.isArray(value) || valuesAt(value, path).length > 0);
  if (typeof step === 'string') return reaches(fields[`f:${step}`], fieldOf(value, step), rest, throughWhole);
  const items = valuesAt(value, [step]);
  return Object.entries(fields).some(([member, owned]) => {
    const key: unknown = isListMember(member) ? JSON.parse(member.slice(2)) : undefined;
    const item = items.find((item) => hasKey(item, key, false));
    return item !== undefined && reaches(owned, item, rest, throughWhole);
  });
}
