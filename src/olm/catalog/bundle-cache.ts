import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Bundle } from './bundle.js';
import { gunzip } from './files.js';
import type { BundleRecord } from './model.js';

/**
 * Fetches each bundle once, and keeps it compressed for as long as its catalog's revision is in use. So memory follows
 * what is subscribed to, and an installed operator can be rendered again while its registry is down.
 */
export class BundleCache {
  readonly #stored = new WeakMap<BundleRecord, Promise<Buffer>>();

  async get(record: BundleRecord, fetch: () => Promise<Bundle>): Promise<Bundle> {
    let stored = this.#stored.get(record);
    if (!stored) {
      stored = fetch().then((bundle) => promisify(gzip)(JSON.stringify(bundle), { level: 1 }));
      this.#stored.set(record, stored);
      stored.catch(() => this.#stored.delete(record));
    }
    return JSON.parse(await text(gunzip([await stored]))) as Bundle;
  }
}
