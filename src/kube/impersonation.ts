import type { OutgoingHttpHeaders } from 'node:http';
import type { UserEntry } from './kubeconfig-schema.js';

export function impersonationHeaders(user: UserEntry): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  const add = (name: string, values: string[] | null | undefined): void => {
    // The server reads UTF-8, and Node writes a header as Latin-1.
    if (values?.length) headers[`Impersonate-${name}`] = values.map((value) => Buffer.from(value).toString('latin1'));
  };
  if (user.as) add('User', [user.as]);
  if (user['as-uid']) add('Uid', [user['as-uid']]);
  add('Group', user['as-groups']);
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
    add(`Extra-${encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29')}`, values);
  }
  return headers;
}
