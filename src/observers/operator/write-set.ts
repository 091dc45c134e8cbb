import type { Client, TypedObserver } from '../../index.js';
import type { Action } from '../../olm/operator/changes.js';
import { headAnnotations } from '../../slices/names.js';
import { onAction } from './actions.js';

/**
 * Writes an operator's parts, and then its head, which commits them. The head is replaced only as the decision saw it,
 * so a stale cache can never put an older version back.
 */
export function setWriter(client: Client): TypedObserver<Action & { action: 'write set' }> {
  return onAction('write set', async ({ set: { head, parts }, replacing }, { signal }) => {
    await Promise.all(parts.map((part) => client.apply(part, { signal })));
    if (!replacing) return void (await client.create(head, { signal }));
    const { [headAnnotations.serviceAccount]: account, ...kept } = replacing.metadata.annotations ?? {};
    const metadata = {
      ...replacing.metadata,
      labels: { ...replacing.metadata.labels, ...head.metadata.labels },
      annotations: { ...kept, ...head.metadata.annotations },
    };
    await client.update({ ...head, metadata }, { signal });
  });
}
