import { existsSync, mkdtempSync, readlinkSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '../../support/folder.js';

/** A folder that is laid out and renewed as the kubelet does a Secret's: each name is a link through `..data`. */
export function secretVolume(files: Record<string, string>) {
  const folder = temporaryFolder();
  const path = (name: string) => join(folder, name);
  const update = (changes: Record<string, string>) => {
    files = { ...files, ...changes };
    const old = existsSync(path('..data')) && readlinkSync(path('..data'));
    const version = mkdtempSync(path('..version'));
    for (const [name, content] of Object.entries(files)) writeFileSync(join(version, name), content);
    symlinkSync(version, path('..data_tmp'));
    renameSync(path('..data_tmp'), path('..data'));
    for (const name in files) if (!existsSync(path(name))) symlinkSync(join('..data', name), path(name));
    if (old) rmSync(old, { recursive: true });
  };
  update({});
  return { folder, path, update };
}
