// Refreshes the checked-in files that are made from the source: all of them, or those of the generators that are named.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generators } from './generated.js';

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(generators);
for (const name of names) {
  const generate = generators[name];
  if (!generate) throw new Error(`There is no generator "${name}". Choose from ${Object.keys(generators).join(', ')}.`);
  for (const [path, content] of Object.entries(await generate())) {
    const file = join(import.meta.dirname, '..', path);
    if (existsSync(file) && readFileSync(file, 'utf8') === content) continue;
    writeFileSync(file, content);
    console.log(path);
  }
}
