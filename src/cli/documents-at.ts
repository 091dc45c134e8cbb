import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { readDocuments, type Document } from '../formats/documents.js';

/** The documents of files, of folders, and of `-`, which is standard input. */
export async function* documentsAt(paths: string[]): AsyncGenerator<Document> {
  for (const path of paths) {
    if (path === '-') yield* readDocuments(await buffer(process.stdin), 'standard input');
    else if ((await stat(path)).isDirectory()) yield* documentsAt(await manifestsIn(path));
    else yield* readDocuments(await readFile(path), path);
  }
}

/** Folders and manifests, by name. Hidden ones are an editor's, Git's, or a mounted volume's second copy. */
async function manifestsIn(folder: string): Promise<string[]> {
  const paths = [];
  for (const name of (await readdir(folder)).filter((name) => !name.startsWith('.')).sort()) {
    const path = join(folder, name);
    if (/\.(ya?ml|json)$/i.test(name) || (await stat(path)).isDirectory()) paths.push(path);
  }
  return paths;
}
