import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { readBundle, type Bundle } from './bundle.js';
import { at } from './errors.js';
import type { File } from './files.js';
import { IndexIgnore } from './indexignore.js';

/** Reads a folder that has `manifests/` and, usually, `metadata/`. */
export function readBundleFolder(folder: string): Promise<Bundle> {
  return at(`Cannot read the bundle in ${folder}`, async () => {
    const present = await readdir(folder);
    if (!present.includes('manifests')) throw new Error('it has no manifests folder');
    const parts = ['manifests', 'metadata'].filter((part) => present.includes(part));
    const paths = await Promise.all(parts.map((part) => listFiles(folder, part)));
    return readBundle(paths.flat().map((path) => fileAt(join(folder, path), path)));
  });
}

/** The files under a folder, sorted, without hidden ones such as `.git`. Links are followed, but not in a circle. */
export async function listFiles(root: string, under = '', ancestors: readonly string[] = []): Promise<string[]> {
  const folder = await realpath(join(root, under));
  if (ancestors.includes(folder)) return [];
  const paths: string[] = [];
  for (const name of (await readdir(folder)).sort()) {
    if (name.startsWith('.') && !IndexIgnore.isRules(name)) continue;
    const path = posix.join(under, name);
    const entry = await stat(join(root, path));
    if (entry.isDirectory()) paths.push(...(await listFiles(root, path, [...ancestors, folder])));
    else if (entry.isFile()) paths.push(path);
  }
  return paths;
}

/** The file is opened only if its content is read. */
export function fileAt(location: string, path = location): File {
  return { path, content: { [Symbol.asyncIterator]: () => createReadStream(location)[Symbol.asyncIterator]() } };
}
