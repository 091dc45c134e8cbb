import { isDeepStrictEqual } from 'node:util';
import { ApiError, observer, type Manager, type TypedObserver } from '../../index.js';
import { statusOf } from '../../olm/catalog/status.js';
import type { CatalogStore } from '../../olm/catalog/store.js';
import { CatalogSource } from '../../types/olm/index.js';

/** The one writer of a CatalogSource's status. It writes what the store holds now, and only if that is news. */
export function catalogStatusWriter({ client, scheduler }: Manager, store: CatalogStore): TypedObserver<CatalogSource> {
  return observer(CatalogSource, async (source, { signal }) => {
    const status = statusOf(source, store.get(source), scheduler.now());
    if (isDeepStrictEqual(status, source.status)) return;
    const patch = [
      { op: 'test', path: '/metadata/uid', value: source.metadata.uid },
      { op: 'add', path: '/status', value: status },
    ];
    try {
      await client.patch(CatalogSource, source.metadata, patch, { subresource: 'status', signal });
    } catch (error) {
      if (!ApiError.is(error, 404)) throw error;
    }
  });
}
