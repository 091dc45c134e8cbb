import { lstat, readdir, readFile, readlink } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';

/** From a path in an archive to its content, or to the file, link or whole folder on this machine that goes there. */
export type Files = ReadonlyMap<string, string | Buffer>;

/** A tar archive that depends only on names and contents: sorted, dated 1970, owned by root and readable by all. */
export async function tarOf(files: Files): Promise<Buffer> {
  const tar = pack();
  const bytes = buffer(tar);
  const folders = new Set(['.']);
  const header = { mtime: new Date(0), uid: 0, gid: 0, mode: 0o755 };

  function addFolder(name: string): void {
    if (folders.has(name)) return;
    folders.add(name);
    addFolder(posix.dirname(name));
    tar.entry({ ...header, name: `${name}/`, type: 'directory' });
  }

  async function add(name: string, source: string | Buffer): Promise<void> {
    addFolder(posix.dirname(name));
    if (typeof source !== 'string') return void tar.entry({ ...header, name, mode: 0o644 }, source);
    const stats = await lstat(source);
    if (stats.isSymbolicLink()) tar.entry({ ...header, name, type: 'symlink', linkname: await readlink(source) });
    else if (stats.isFile())
      tar.entry({ ...header, name, mode: stats.mode & 0o100 ? 0o755 : 0o644 }, await readFile(source));
    else {
      addFolder(name);
      for (const child of (await readdir(source)).sort()) await add(posix.join(name, child), join(source, child));
    }
  }

  for (const path of [...files.keys()].sort())
    await add(posix.relative('/', posix.resolve('/', path)) || '.', files.get(path)!);
  tar.finalize();
  return bytes;
}
