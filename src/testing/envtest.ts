import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { messageOf } from '../types/errors.js';

const publishedIndex = 'https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml';
const series = /^v1\.34\.\d+$/;
const downloadDeadline = 15 * 60_000;

interface Index {
  releases?: Record<string, Record<string, { hash: string; selfLink: string }>>;
}

/** Puts etcd, kube-apiserver and kubectl in `folder/bin`, from the archive that controller-tools publishes for envtest. */
export async function installEnvtest(
  folder: string,
  env: NodeJS.ProcessEnv,
  say: (line: string) => void,
): Promise<void> {
  const indexUrl = env.WEIR_ENVTEST_INDEX || publishedIndex;
  const { load } = await import('js-yaml');
  const index = load(await (await get(indexUrl)).text()) as Index | null;
  const releases = Object.keys(index?.releases ?? {}).filter((release) => series.test(release));
  const release = releases.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1) ?? 'v1.34.0';
  const name = `envtest-${release}-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;
  const entry = index?.releases?.[release]?.[name];
  if (!entry) throw new Error(`${indexUrl} does not list ${name}`);

  const bin = join(folder, 'bin');
  await mkdir(bin, { recursive: true });
  const archive = join(folder, name);
  const sha512 = await download(entry.selfLink, archive, say);
  if (sha512 !== entry.hash) throw new Error(`${name} does not have the SHA-512 checksum that ${indexUrl} gives`);

  await promisify(execFile)('tar', ['-xzf', archive, '-C', bin, '--strip-components=2']);
  await rm(archive);
}

async function download(url: string, file: string, say: (line: string) => void): Promise<string> {
  const { body } = await get(url);
  const hash = createHash('sha512');
  const step = 10 * 2 ** 20;
  async function* measure(): AsyncIterable<Uint8Array> {
    let bytes = 0;
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      bytes += chunk.length;
      if (bytes % step < chunk.length) say(`  ${Math.floor(bytes / 2 ** 20)} MiB`);
      yield chunk;
    }
  }
  await pipeline(measure, createWriteStream(file));
  return hash.digest('hex');
}

async function get(url: string): Promise<Response> {
  const response = await fetch(url, { signal: AbortSignal.timeout(downloadDeadline) }).catch((error: Error) => {
    throw new Error(`${url}: ${messageOf(error.cause ?? error)}`, { cause: error });
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}
