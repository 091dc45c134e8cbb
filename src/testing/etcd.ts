import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { freePort } from './loopback.js';
import { startServer } from './server.js';
import { terminate } from './tether.js';

/** Stored values by key, both in base64 as etcd's JSON gateway has them. */
export type Snapshot = ReadonlyMap<string, string>;

interface Range {
  header: { revision: string };
  more?: boolean;
  kvs?: { key: string; value: string }[];
}

const base64 = (text: string): string => Buffer.from(text).toString('base64');
const everyObject = { key: base64('/registry/'), range_end: base64('/registry0') };
const keysPerPage = 500;
const operationsPerTransaction = 100;

/** One etcd on loopback, whose data need not survive a crash. */
export class Etcd {
  private constructor(
    readonly url: string,
    private readonly child: ChildProcess,
  ) {}

  static async start(program: string, folder: string): Promise<Etcd> {
    const url = `http://127.0.0.1:${await freePort()}`;
    const peer = `http://127.0.0.1:${await freePort()}`;
    const args = [
      `--data-dir=${join(folder, 'etcd')}`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      '--unsafe-no-fsync',
    ];
    const ready = async (): Promise<boolean> => (await fetch(`${url}/health`)).ok;
    // Without this, etcd 3.4 refuses to start on Arm.
    const env = process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64' } : {};
    return new Etcd(url, await startServer(program, args, { log: join(folder, 'etcd.log'), env, ready }));
  }

  async compact(): Promise<void> {
    // The write makes sure that there is a revision to compact to, and that every version seen so far is behind it.
    const { header } = await this.call<Range>('put', { key: base64('/weir/compacted'), value: '' });
    await this.call('compaction', { revision: header.revision, physical: true });
  }

  async snapshot(): Promise<Snapshot> {
    const values = new Map<string, string>();
    let range: object = everyObject;
    for (let limit = keysPerPage; ;) {
      // The gateway refuses an answer above 4 MB. One value is always below that.
      const page = await this.call<Range>('range', { ...range, limit }).catch((error: Error) => {
        if (limit === 1 || !error.message.includes('larger than max')) throw error;
      });
      limit = page ? Math.min(limit * 2, keysPerPage) : Math.ceil(limit / 4);
      if (!page) continue;
      for (const { key, value } of page.kvs ?? []) values.set(key, value);
      if (!page.more) return values;
      const next = base64(`${Buffer.from(page.kvs!.at(-1)!.key, 'base64').toString()}\0`);
      range = { revision: page.header.revision, ...range, key: next };
    }
  }

  /** Watchers see ordinary deletes and updates, so the API server follows without a restart. */
  async restore(snapshot: Snapshot): Promise<void> {
    const now = await this.snapshot();
    const deletes = [...now.keys()].filter((key) => !snapshot.has(key)).map((key) => ({ requestDeleteRange: { key } }));
    while (deletes.length > 0) await this.call('txn', { success: deletes.splice(0, operationsPerTransaction) });
    for (const [key, value] of snapshot) if (now.get(key) !== value) await this.call('put', { key, value });
  }

  stop(): Promise<void> {
    return terminate(this.child);
  }

  private async call<T>(method: string, body: object): Promise<T> {
    const response = await fetch(`${this.url}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
    return (await response.json()) as T;
  }
}
