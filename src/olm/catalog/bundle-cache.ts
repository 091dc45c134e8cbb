import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { isBareStandIn, type Bundle } from './bundle.js';
import { gunzip } from './files.js';
import type { BundleRecord } from './model.js';

/**
 * How long inlined manifests stand in before the image is pulled again. A pull may be slow, so complete ones last
 * longer.
 */
const standInLife = (bundle: Bundle): number => (isBareStandIn(bundle) ? 30_000 : 600_000);

/**
 * Fetches each bundle once, and keeps it compressed for as long as its catalog's revision is in use. So memory follows
 * what is subscribed to, and an installed operator can be rendered again while its registry is down.
 */
export class BundleCache {
  /** `packed` gives undefined if its fetch was aborted. */
  readonly #stored = new WeakMap<BundleRecord, { packed: Promise<Buffer | undefined>; until: number }>();

  constructor(private readonly now: () => number) {}

  /** Pass the signal that aborts `fetch`. If it does, any other caller that was waiting fetches the bundle itself. */
  async get(record: BundleRecord, fetch: () => Promise<Bundle>, signal?: AbortSignal): Promise<Bundle> {
    let stored = this.#stored.get(record);
    let fetched: Bundle | undefined;
    if (!stored || stored.until <= this.now()) {
      const packed = fetch().then((bundle) => {
        fetched = bundle;
        if (bundle.imageFailure !== undefined) stored!.until = this.now() + standInLife(bundle);
        return promisify(gzip)(JSON.stringify(bundle), { level: 1 });
      });
      const shared = packed.catch((error: unknown) => {
        this.#stored.delete(record);
        if (!signal?.aborted) throw error;
        return undefined;
      });
      this.#stored.set(record, (stored = { packed: shared, until: Infinity }));
    }
    const packed = await stored.packed;
    if (packed) return fetched ?? (JSON.parse(await text(gunzip([packed]))) as Bundle);
    signal?.throwIfAborted();
    return this.get(record, fetch, signal);
  }
}
