import { digest } from '../../../formats/digest.js';
import { isMap } from '../../../types/json.js';
import type { KubeObject } from '../../../types/object.js';
import { fieldsOf, hasKey, isListMember, managersOf, ownManager, type Applied } from './managed-fields.js';

export interface Difference {
  path: string;
  /** Of the path and the live value, so that a difference can be remembered without the value. */
  digest: string;
}

/**
 * Where the live object does not contain the manifest.
 *
 * Whoever changes a field takes it from its manager. So if Weir applied this very manifest (`appliedByWeir`), a field
 * that it still owns was at most respelled by the server. Its fields also tell which lists others may add to.
 */
export function differences(live: Applied, manifest: KubeObject, appliedByWeir: boolean): Difference[] {
  const found: Difference[] = [];
  const differ = (path: string, value: unknown): void => {
    found.push({ path, digest: digest(JSON.stringify([path, value])) });
  };

  const compare = (wanted: unknown, actual: unknown, owned: unknown, path: string): void => {
    const fields = isMap(owned) ? owned : undefined;
    if (wanted === actual || wanted === null) return;
    if (isMap(wanted)) {
      for (const [key, value] of Object.entries(wanted)) {
        compare(value, isMap(actual) ? actual[key] : undefined, fields?.[`f:${key}`], `${path}.${key}`);
      }
    } else if (Array.isArray(wanted)) {
      compareLists(wanted, Array.isArray(actual) ? actual : [], fields, path);
    } else if (!(appliedByWeir && fields)) {
      differ(path, actual);
    }
  };

  const compareLists = (
    wanted: unknown[],
    actual: unknown[],
    fields: Record<string, unknown> | undefined,
    path: string,
  ): void => {
    const members = Object.entries(fields ?? {}).filter(([member]) => isListMember(member));
    if (wanted.length === 0) return;
    if (members.length > 0) {
      const keys = members.map(([member, owned]) => ({ key: JSON.parse(member.slice(2)) as unknown, owned }));
      wanted.forEach((item, index) => {
        const member =
          keys.find(({ key }) => hasKey(item, key, false)) ?? keys.find(({ key }) => hasKey(item, key, true));
        const match = actual.find((other) => (member ? hasKey(other, member.key, false) : contains(other, item)));
        if (match === undefined) differ(`${path}[${index}]`, undefined);
        else compare(item, match, member?.owned, `${path}[${index}]`);
      });
    } else if (appliedByWeir && fields && actual.length > 0) {
      return;
    } else if (wanted.length === actual.length) {
      wanted.forEach((item, index) => compare(item, actual[index], undefined, `${path}[${index}]`));
    } else {
      differ(path, actual);
    }
  };

  const { apiVersion, kind, ...body } = manifest;
  compare(body, live, fieldsOf(ownManager(managersOf(live))), '');
  return found;
}

function contains(actual: unknown, wanted: unknown): boolean {
  if (typeof wanted !== 'object' || wanted === null) return wanted === null || wanted === actual;
  return Object.entries(wanted).every(([key, value]) =>
    contains((actual as Record<string, unknown> | null)?.[key], value),
  );
}
