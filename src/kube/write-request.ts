import type { Kind } from '../types/kind.js';
import type { ObjectName } from '../types/object.js';
import type { Request } from './exchange.js';

/** One call of a client's method that writes. */
export interface ClientWrite {
  readonly verb: 'create' | 'update' | 'patch' | 'apply' | 'setStatus';
  readonly kind: Kind;
  readonly name: ObjectName & { readonly uid?: string };
  /** The object, the patch or the status. */
  readonly body: object;
}

export function requestFor({ verb, name, body }: ClientWrite): Omit<Request, 'path'> {
  if (verb === 'create' || verb === 'update') return { method: verb === 'create' ? 'POST' : 'PUT', body };
  if (verb === 'apply') return { method: 'PATCH', contentType: 'application/apply-patch+yaml', body };
  const patch = verb === 'patch' ? body : statusPatch(name.uid, body);
  return {
    method: 'PATCH',
    contentType: `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`,
    body: patch,
  };
}

/** An update would conflict with every other change to the object, and a merge patch keeps what it leaves out. */
function statusPatch(uid: string | undefined, status: object): object[] {
  const sameObject = uid ? [{ op: 'test', path: '/metadata/uid', value: uid }] : [];
  return [...sameObject, { op: 'add', path: '/status', value: status }];
}
