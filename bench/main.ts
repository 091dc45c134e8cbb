import { readdir } from 'node:fs/promises';
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { heading, row, type Figure } from './figures.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '3' } },
});
const rounds = Number(values.rounds);
const cases = (await readdir(new URL('cases', import.meta.url))).map((file) => file.replace(/\.ts$/, ''));
if (!(rounds >= 1) || positionals.some((name) => !cases.includes(name))) {
  console.error(`Usage: npm run bench -- [--rounds N] [${cases.join(' | ')}]...`);
  process.exit(2);
}

const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${memory}, Node ${process.version}, ${rounds} rounds\n\n${heading}`,
);
for (const name of positionals.length > 0 ? positionals : cases) {
  const { measure } = (await import(`./cases/${name}.ts`)) as { measure(rounds: number): Promise<Figure[]> };
  for (const figure of await measure(rounds)) console.log(row(figure));
}
