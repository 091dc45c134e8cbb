import { existsSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';

interface PackageJson {
  name: string;
  version: string;
  files: string[];
}

/** Paths from the folder, with forward slashes. */
export async function filesUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)).replaceAll(sep, '/'))
    .sort();
}

/** A package that is built, as a tarball for npm. `npm pack` would run its `prepare` script, which an installed copy lacks. */
export async function packPackage(root: string): Promise<{ filename: string; tarball: Buffer }> {
  const { name, version, files } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8')) as PackageJson;
  if (!existsSync(join(root, 'dist/index.js')))
    throw new Error(`The library is not built. Run npm run build in ${root}.`);
  const listed = await Promise.all(
    files.map(async (folder) => (await filesUnder(join(root, folder))).map((path) => `${folder}/${path}`)),
  );
  const archive = pack();
  const bytes = buffer(archive);
  for (const path of ['package.json', 'README.md', ...listed.flat()].filter(
    (path) => !path.includes('/node_modules/'),
  )) {
    const [content, { mode }] = await Promise.all([readFile(join(root, path)), stat(join(root, path))]);
    archive.entry({ name: `package/${path}`, mode, mtime: new Date(0) }, content);
  }
  archive.finalize();
  return { filename: `${name}-${version}.tgz`, tarball: gzipSync(await bytes) };
}
