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
  readonly #stored = new WeakMap<BundleRecord, { packed: Promise<Buffer>; until: number }>();

  constructor(private readonly now: () => number) {}

  async get(record: BundleRecord, fetch: () => Promise<Bundle>): Promise<Bundle> {
    let stored = this.#stored.get(record);
    if (!stored || stored.until <= this.now()) {
      const packed = fetch().then((bundle) => {
        if (bundle.imageFailure !== undefined) stored!.until = this.now() + standInLife(bundle);
        return promisify(gzip)(JSON.stringify(bundle), { level: 1 });
      });
      this.#stored.set(record, (stored = { packed, until: Infinity }));
      packed.catch(() => this.#stored.delete(record));
    }
    return JSON.parse(await text(gunzip([await stored.packed]))) as Bundle;
  }
}
