// Writes the checked-in files that are made from the source. Tests fail while any of them is stale.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { crdFiles } from './crds.js';

for (const [path, content] of Object.entries(crdFiles())) {
  await writeFile(join(import.meta.dirname, '..', path), content);
  console.log(path);
}
