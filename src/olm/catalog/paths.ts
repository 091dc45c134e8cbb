import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { documentsOfBundles, memberOf, type Member } from './channels.js';
import { at } from './errors.js';
import { documentsOf, packageNamedBy, readFileBased } from './file-based.js';
import { gunzip, type File } from './files.js';
import { fileAt, listFiles, readBundleFolder } from './folder.js';
import { IndexIgnore } from './indexignore.js';
import { ByteBudget, limits } from './limits.js';
import type { Catalog } from './model.js';

export interface LocalCatalog {
  readonly catalog: Catalog;
  /** The same catalog as one gzipped stream of JSON objects, with the manifests of bundle folders inlined. */
  readonly archive: Buffer;
  /** Files that lay beside bundle folders, and were not read. */
  readonly skipped: readonly string[];
}

/**
 * Reads bundle folders, trees of them, and the files or folders of file-based catalogs, as one catalog. Its author is
 * at hand, so a broken package is an error here.
 */
export async function readCatalog(paths: readonly string[]): Promise<LocalCatalog> {
  const found = await Promise.all(paths.map((path) => at(`Cannot read ${path}`, () => survey(path))));
  const once = (list: string[]) => [...new Map(list.map((path) => [resolve(path), path])).values()];

  const budget = new ByteBudget(limits.catalog, 'The catalog');
  const lines: Buffer[] = [];
  const add = (document: unknown) => {
    lines.push(Buffer.from(`${JSON.stringify(document)}\n`));
    budget.spend(lines.at(-1)!.length);
  };
  for (const path of once(found.flatMap(({ files = [] }) => files))) {
    const file: File = path === '-' ? { path: 'standard input', content: process.stdin } : fileAt(path);
    for await (const document of documentsOf(file)) if (packageNamedBy(document)) add(document.value);
  }
  const members: Member[] = [];
  for (const folder of once(found.flatMap(({ bundles = [] }) => bundles))) {
    const bundle = await readBundleFolder(folder);
    members.push(await at(`Cannot use the bundle in ${folder}`, () => memberOf(bundle)));
  }
  documentsOfBundles(members).forEach(add);

  const archive = gzipSync(Buffer.concat(lines), { level: 9 });
  const catalog = await readFileBased(() => [{ path: 'the catalog', content: gunzip([archive]) }]);
  const faults = [...catalog.broken].map(([name, fault]) => `Package ${name} cannot be used: ${fault}.`);
  if (faults.length > 0) throw new Error(faults.join('\n'));
  if (catalog.packages.size === 0) throw new Error(`Found no bundle folder and no package in ${paths.join(', ')}.`);
  return { catalog, archive, skipped: found.flatMap(({ skipped = [] }) => skipped) };
}

async function survey(root: string): Promise<{ bundles?: string[]; files?: string[]; skipped?: string[] }> {
  if (root === '-' || !(await stat(root)).isDirectory()) return { files: [root] };
  const rules = new IndexIgnore();
  const all = await listFiles(root);
  for (const path of all) if (IndexIgnore.isRules(path)) await rules.add(fileAt(join(root, path), path));
  const paths = all.filter((path) => !IndexIgnore.isRules(path) && !rules.ignores(path));
  const located = (list: string[]) => list.map((path) => join(root, path));

  const marker = /^(|.*\/)(?:metadata\/annotations\.ya?ml|manifests\/[^/]*clusterserviceversion\.ya?ml)$/;
  const marked = new Set(paths.flatMap((path) => marker.exec(path)?.[1] ?? []));
  // A bundle folder may hold a stray copy of itself, which an image of it would not show either.
  const bundles = [...marked].filter(
    (folder) => !above(folder.slice(0, -1)).some((outer) => outer !== folder && marked.has(outer)),
  );
  if (bundles.length === 0) return { files: located(paths) };
  const skipped = paths.filter((path) => !above(path).some((folder) => marked.has(folder)));
  return { bundles: located(bundles), skipped: located(skipped) };
}

/** The folders that a relative path is in, as prefixes: `a/b/c` is in the root, in `a/` and in `a/b/`. */
function above(path: string): string[] {
  return ['', ...[...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1))];
}
