import {
  ApiError,
  observer,
  type Batch,
  type Cache,
  type Client,
  type Kind,
  type KubeObject,
  type Observer,
} from '../../index.js';
import type { Report } from '../../olm/status/report.js';
import { canonicalJson } from '../../slices/digest.js';
import { timestamp } from '../../types/object.js';
import { unlessOutdated } from './actions.js';

type Reported = KubeObject & { status?: unknown };

/**
 * Writes the statuses that differ from the stored ones, in the order of `informers`. So whoever has waited for one kind
 * finds those before it up to date.
 */
export function statusWriter(
  client: Client,
  informers: readonly { kind: Kind; cache: Pick<Cache<Reported>, 'get'> }[],
  now: () => number,
): Observer<Batch<Report>> {
  const write = async (reports: readonly Report[], signal: AbortSignal): Promise<void> => {
    for (const {
      kind: { kind },
      cache,
    } of informers) {
      for (const report of reports.filter(({ object }) => object.kind === kind)) {
        const stored = cache.get(report.object.metadata);
        // An object that was edited or made again has a run of its own coming.
        const seen = report.object.metadata;
        if (!stored || stored.metadata.uid !== seen.uid || stored.metadata.generation !== seen.generation) continue;
        const status = report.status(stored.status, timestamp(now()));
        if (canonicalJson(status) === canonicalJson(stored.status)) continue;
        // With all of its metadata, or the server takes the labels and annotations away from their field manager.
        const body = { apiVersion: stored.apiVersion, kind, metadata: stored.metadata, status };
        await client.update(body, { subresource: 'status', signal }).catch((error: unknown) => {
          if (!ApiError.is(error, 404)) throw error;
        });
      }
    }
  };
  return observer('status writer', ({ updates }: Batch<Report>, { signal }) =>
    unlessOutdated(write([...updates.values()], signal)),
  );
}
