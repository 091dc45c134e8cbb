import { keyOf, type KubeObject, type ObjectMeta } from '../types/object.js';
import type { WritableCache } from './cache.js';
import { isNewer } from './versions.js';

export type Change<T> =
  | { readonly type: 'added'; readonly object: T }
  /** In a resync, `old` is the very same object. */
  | { readonly type: 'updated'; readonly object: T; readonly old: T }
  /** With `stale`, the deletion itself was missed, and the object may have changed before it. */
  | { readonly type: 'deleted'; readonly object: T; readonly stale?: true };

/** A key whose cache entry shows a write of this process that the watch has yet to deliver. */
interface OwnWrite<T> {
  /** What the watch delivered last. */
  watched: T | undefined;
  /** The version that was written. A deletion's is not known, so this is the last one that the object was seen at. */
  readonly version: string | undefined;
  /** The UID that was deleted, if this write is a deletion. */
  readonly deleted: string | undefined;
  readonly listsBegun: number;
}

/**
 * Keeps a cache equal to the server, and says what changed. The cache also shows this process's writes as soon as they
 * are confirmed. Changes are still reported as the watch delivers them, so none is skipped and each comes once.
 */
export class Mirror<T extends KubeObject> {
  /** Everything up to this version has been seen. */
  version: string | undefined;
  readonly #ahead = new Map<string, OwnWrite<T>>();
  #listsBegun = 0;

  /** The mirrors of several namespaces may share a cache. `covers` says which of its keys are this mirror's. */
  constructor(
    private readonly cache: WritableCache<T>,
    private readonly covers: (key: string) => boolean = () => true,
  ) {}

  /** The objects as the changes so far describe them, without the writes that are still to be reported. */
  *reported(): Iterable<[string, T]> {
    for (const entry of this.cache.objects) if (!this.#ahead.has(entry[0]) && this.covers(entry[0])) yield entry;
    for (const [key, { watched }] of this.#ahead) if (watched) yield [key, watched];
  }

  /** Returns a test of whether the watch has delivered the writes and deletions that this process has made until now. */
  trackOwnWrites(): () => boolean {
    const writes = [...this.#ahead];
    const isDelivered = ([key, { version, deleted }]: (typeof writes)[number]): boolean =>
      deleted ? this.#ahead.get(key)?.deleted !== deleted : !this.#ahead.has(key) || !isNewer(version, this.version);
    return () => writes.every(isDelivered);
  }

  /** A list that begins after a write was confirmed is sure to include it. */
  listing(): void {
    this.#listsBegun++;
  }

  /** Takes a full list. An object that is not in it was deleted meanwhile. */
  replace(objects: readonly T[], version: string): Change<T>[] {
    const listed = new Map(objects.map((object) => [keyOf(object.metadata), object]));
    const changes: Change<T>[] = [];
    for (const key of new Set([...this.cache.objects.keys(), ...this.#ahead.keys(), ...listed.keys()])) {
      if (!this.covers(key)) continue;
      const listHasOwnWrite = (this.#ahead.get(key)?.listsBegun ?? 0) < this.#listsBegun;
      const object = listed.get(key);
      const shown = this.cache.objects.get(key);
      const old = this.#store(key, object, version, listHasOwnWrite);
      if (object) changes.push(...difference(old, object));
      else if (old) changes.push({ type: 'deleted', object: old, stale: true });
      // This process created it, and it was deleted before any watch saw it. Its creator still has to hear of that.
      else if (shown && !this.cache.objects.has(key))
        changes.push({ type: 'added', object: shown }, { type: 'deleted', object: shown, stale: true });
    }
    this.version = version;
    return changes;
  }

  observe(key: string, object: T, deleted: boolean): Change<T>[] {
    this.version = object.metadata.resourceVersion;
    const old = this.#store(key, deleted ? undefined : object, this.version, false);
    return deleted ? [{ type: 'deleted', object }] : difference(old, object);
  }

  /** Also drops a write that the watch has passed without reporting it, since the server did not count it as selected. */
  bookmark(version: string | undefined): void {
    this.version = version;
    for (const [key, { watched }] of this.#ahead) this.#store(key, watched, version, false);
  }

  /** A confirmed write. Without `object`, it took the object out of the selection. */
  wrote(metadata: ObjectMeta, object: T | undefined): void {
    const { uid, resourceVersion: version } = metadata;
    const key = keyOf(metadata);
    const ahead = this.#ahead.get(key);
    if (!isNewer(version, this.version ?? '0') || !isNewer(version, ahead?.version ?? '0')) return;
    if (object ? ahead?.deleted === uid : !this.cache.objects.has(key)) return;
    this.#show(key, object, version, undefined);
  }

  deleted(metadata: ObjectMeta): void {
    const key = keyOf(metadata);
    const shown = this.cache.objects.get(key)?.metadata;
    if (shown && shown.uid === metadata.uid) this.#show(key, undefined, shown.resourceVersion, shown.uid);
  }

  #show(key: string, object: T | undefined, version: string | undefined, deleted: string | undefined): void {
    const ahead = this.#ahead.get(key);
    const shown = this.cache.put(key, object);
    this.#ahead.set(key, { watched: ahead ? ahead.watched : shown, version, deleted, listsBegun: this.#listsBegun });
  }

  /** Records the server's state of a key at a version, and returns the state that it had reported before. */
  #store(key: string, object: T | undefined, version: string | undefined, listHasOwnWrite: boolean): T | undefined {
    const ahead = this.#ahead.size > 0 ? this.#ahead.get(key) : undefined;
    if (!ahead) return this.cache.put(key, object);
    const old = ahead.watched;
    if (listHasOwnWrite || hasCaughtUp(ahead, object, version)) {
      this.#ahead.delete(key);
      this.cache.put(key, object);
    } else {
      ahead.watched = object;
    }
    return old;
  }
}

function hasCaughtUp<T extends KubeObject>(
  ahead: OwnWrite<T>,
  object: T | undefined,
  version: string | undefined,
): boolean {
  const stillThere = ahead.deleted !== undefined && object?.metadata.uid === ahead.deleted;
  return !stillThere && !isNewer(ahead.version, version);
}

/** A name that was deleted and made again is two changes, as its UID shows. */
function difference<T extends KubeObject>(old: T | undefined, object: T): Change<T>[] {
  if (!old) return [{ type: 'added', object }];
  if (old.metadata.uid !== object.metadata.uid) {
    return [
      { type: 'deleted', object: old, stale: true },
      { type: 'added', object },
    ];
  }
  return old.metadata.resourceVersion === object.metadata.resourceVersion ? [] : [{ type: 'updated', object, old }];
}
