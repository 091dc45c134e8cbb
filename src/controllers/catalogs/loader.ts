import { isDeepStrictEqual } from 'node:util';
import { defer, delay, filter, finalize, map, mergeAll, mergeMap, Subject, takeUntil, type Observable } from 'rxjs';
import {
  ApiError,
  ConnectionError,
  DeadlineError,
  done,
  failed,
  keyOf,
  Observer,
  requeueAfter,
  TerminalError,
  type Context,
  type ObjectName,
  type Outcome,
} from '../../index.js';
import { ContentError } from '../../olm/catalog/errors.js';
import { originOf, pollingOf, readOrigin, type Origin, type CatalogAccess } from '../../olm/catalog/source.js';
import type { CatalogStore, Content } from '../../olm/catalog/store.js';
import type { CatalogSource } from '../../types/olm/index.js';

const minute = 60_000;

/** Reads a CatalogSource's content into the store. A failure leaves the last good content there. */
export class CatalogLoader extends Observer<CatalogSource> {
  readonly #loads = new Map<string, AbortController>();
  /** The ConfigMaps that each source's latest load asked for, with the versions of those that existed. */
  readonly #configMaps = new Map<string, Map<string, Content['configMap']>>();
  readonly #connections = new Subject<{ key: string; address?: string }>();
  #stopped = false;

  /** The keys of sources whose gRPC server has gone since it was read. */
  readonly disconnected: Observable<string> = this.#connections.pipe(
    mergeMap(({ key, address }) => {
      if (address === undefined) return [];
      const lost = defer(async () => (await import('../../olm/catalog/grpc/client.js')).connectionLost(address));
      const superseded = this.#connections.pipe(filter((next) => next.key === key));
      // The delay gives a restarting server time, and keeps one that drops every connection from causing a spin.
      return lost.pipe(
        mergeAll(),
        delay(1000),
        map(() => key),
        takeUntil(superseded),
      );
    }),
    // The graph unsubscribes when it stops intake. Loads write nothing, and a long one must not delay a new leader.
    finalize(() => {
      this.#stopped = true;
      for (const load of this.#loads.values()) load.abort();
    }),
  );

  constructor(
    private readonly store: CatalogStore,
    private readonly accessOf: (source: ObjectName) => CatalogAccess,
  ) {
    super('load catalog');
  }

  readersOf(configMap: ObjectName): string[] {
    const wanted = keyOf(configMap);
    return [...this.#configMaps].filter(([, keys]) => keys.has(wanted)).map(([key]) => key);
  }

  /** Ends a load whose source has changed, so that a fix does not wait for a slow or silent server. */
  supersede(key: string): void {
    this.#loads.get(key)?.abort();
  }

  forget(key: string): void {
    this.#configMaps.delete(key);
    this.#connections.next({ key });
    this.store.delete(key);
  }

  protected async handle(source: CatalogSource, context: Context): Promise<Outcome> {
    if (this.#stopped) return done;
    const key = keyOf(source.metadata);
    const origin = originOf(source);
    const { interval } = pollingOf(source);
    const { good } = this.store.get(source) ?? {};
    const load = new AbortController();
    this.#loads.set(key, load);
    this.#connections.next({ key });
    try {
      if ('invalid' in origin) throw new TerminalError(`The spec is not valid: ${origin.invalid}`);
      const access = this.#recordingAccess(source.metadata);
      const { registries } = access;
      // A revision holds on to the mirror that it came from, and to the bundles that were fetched for it.
      const unmoved = isDeepStrictEqual([good?.origin, good?.registries], [origin, registries]);
      const last = good && (unmoved ? good.revision : { ...good.revision, digest: '' });
      const signal = AbortSignal.any([context.signal, load.signal]);
      const revision = await readOrigin(origin, access, last, signal);
      const head = 'configMap' in origin && keyOf({ namespace: source.metadata.namespace, name: origin.configMap });
      const configMap = head ? this.#configMaps.get(key)?.get(head) : undefined;
      this.store.set(source, { good: { origin, registries, revision, configMap } });
      const { digest, catalog } = revision;
      if (revision !== last) context.log.info({ digest, packages: catalog.packages.size }, 'Read the catalog');
      if ('address' in origin) this.#connections.next({ key, address: origin.address });
      return interval ? requeueAfter(interval) : done;
    } catch (error) {
      if (load.signal.aborted) return done;
      const late = context.signal.reason instanceof DeadlineError;
      this.store.set(source, { good, error: late ? 'Reading the catalog took too long' : (error as Error).message });
      return afterFailure(error as Error, origin, interval, context);
    } finally {
      this.#loads.delete(key);
    }
  }

  #recordingAccess({ namespace, name }: ObjectName): CatalogAccess {
    const access = this.accessOf({ namespace, name });
    const asked = new Map<string, Content['configMap']>();
    this.#configMaps.set(keyOf({ namespace, name }), asked);
    const configMap: CatalogAccess['configMap'] = async (name) => {
      const key = keyOf({ namespace, name });
      asked.set(key, undefined);
      const found = await access.configMap(name);
      asked.set(key, found && { uid: found.metadata.uid, resourceVersion: found.metadata.resourceVersion });
      return found;
    };
    return { ...access, configMap };
  }
}

function afterFailure(error: Error, origin: Origin | object, interval: number | undefined, { log }: Context): Outcome {
  const { cause, message } = error;
  if ('configMap' in origin && !(cause instanceof ApiError || cause instanceof ConnectionError)) {
    // The watch on ConfigMaps brings the fix.
    return failed(new TerminalError(message));
  }
  if (!(cause instanceof ContentError)) return failed(error);
  log.warn(message);
  return requeueAfter(interval ?? 15 * minute);
}
