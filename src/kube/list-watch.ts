import type { Kind } from '../types/kind.js';
import type { KubeObject } from '../types/object.js';
import { ApiError, type Status } from './errors.js';
import type { Exchange } from './exchange.js';

/** Which objects of a kind, and how much of each. */
export interface Selection {
  /** One, or a comma list. Default all. Ignored for a cluster-scoped kind. */
  namespace?: string | undefined;
  /** Such as `app=web,tier!=cache`. */
  labelSelector?: string | undefined;
  /** Such as `metadata.name=web`. */
  fieldSelector?: string | undefined;
  /** Only `apiVersion`, `kind` and `metadata` arrive. */
  metadataOnly?: boolean | undefined;
}

export interface Listed<T> {
  items: T[];
  resourceVersion: string;
}

export interface WatchOptions extends Selection {
  resourceVersion: string;
  /** When the server is to end the watch. By default that suits the connection. */
  timeoutSeconds?: number;
  signal?: AbortSignal;
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

interface Page<T> {
  items: T[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

type Call = Omit<Exchange, 'path'>;

/** For each page etcd counts all the keys that are left, so pages of one size would take quadratic time. */
const pageSizeAfter = (read: number): number => Math.min(Math.max(500, Math.floor(read / 5)), 5000);

const metadataAs = (kind: string): string => `application/json;as=${kind};g=meta.k8s.io;v=v1`;

/** It sends no resourceVersion: only such a list is paged, and it is consistent, so a cache never goes back in time. */
export async function listPages<T extends KubeObject, Kept>(
  kind: Kind<T>,
  { labelSelector, fieldSelector, metadataOnly, firstOnly }: Selection & { firstOnly?: boolean },
  keep: (object: T) => Kept,
  read: (call: Call) => Promise<Page<T>>,
): Promise<Listed<Kept>> {
  const accept = metadataOnly ? metadataAs('PartialObjectMetadataList') : undefined;
  const readAll = async (limitAfter?: (read: number) => number): Promise<Listed<Kept>> => {
    const items: Kept[] = [];
    for (let token: string | undefined; ;) {
      const limit = limitAfter?.(items.length);
      const page = await read({ accept, query: { labelSelector, fieldSelector, limit, continue: token } });
      for (const item of page.items ?? []) items.push(keep(withTypeMeta(item, kind)));
      token = page.metadata.continue;
      if (!token || firstOnly) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  };
  try {
    return await readAll(firstOnly ? () => 1 : pageSizeAfter);
  } catch (error) {
    // The token for the next page has expired.
    if (ApiError.is(error, 410)) return readAll();
    throw error;
  }
}

export function watchEvents<T extends KubeObject>(
  kind: Kind<T>,
  { labelSelector, fieldSelector, metadataOnly, resourceVersion, timeoutSeconds, signal }: WatchOptions,
  receive: (event: WatchEvent<T>) => void,
  stream: (call: Call, receive: (chunk: string) => void) => Promise<void>,
): Promise<void> {
  const call = {
    query: { watch: true, allowWatchBookmarks: true, labelSelector, fieldSelector, resourceVersion },
    accept: metadataOnly ? metadataAs('PartialObjectMetadata') : undefined,
    watch: { seconds: timeoutSeconds },
    signal,
  };
  let partial = '';
  return stream(call, (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop()!;
    for (const line of lines) {
      const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
      if (event.type === 'ERROR') throw new ApiError(event.object.code ?? 500, event.object);
      withTypeMeta(event.object, kind);
      receive(event);
    }
  });
}

/** Items of a built-in list lack these, and a metadata-only reply names another kind. Shared strings also save heap. */
function withTypeMeta<T extends KubeObject>(object: T, { apiVersion, kind }: Kind): T {
  object.apiVersion = apiVersion;
  object.kind = kind;
  return object;
}
