// Builds dist/: the library, one module for each source file, and the command, bundled. `--cli` builds the command alone.
import { build } from 'esbuild';
import { execFileSync } from 'node:child_process';
import { chmod, cp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { namedRxjsOperators } from './named-rxjs-operators.js';
import { withoutApiClients } from './without-api-clients.js';

process.chdir(join(import.meta.dirname, '..'));
const { dependencies } = JSON.parse(await readFile('package.json', 'utf8'));

/** What every command loads as it starts. Bundled, they keep only the code that is used, in a few files. */
const loadedAtStart = ['@kubernetes/client-node', 'commander', 'js-yaml', 'p-queue', 'rxjs', 'semver', 'zod'];

if (!process.argv.includes('--cli')) await buildLibrary();
await buildCommand();

async function buildLibrary() {
  await rm('dist', { recursive: true, force: true });
  const tsc = ['node_modules/typescript/bin/tsc', '--project', 'tsconfig.build.json'];
  execFileSync(process.execPath, tsc, { stdio: 'inherit' });
  await cp('src/runtime/ui/page', 'dist/runtime/ui/page', { recursive: true });
  // Unbundled, KubeConfig loads every generated model of client-node.
  await bundle(['src/kube/client-node.ts'], 'dist/kube', ['@kubernetes/client-node']);
}

async function buildCommand() {
  await rm('dist/cli', { recursive: true, force: true });
  // What extensions import is part of the same bundle, so that they share its modules.
  const forExtensions = ['src/cli/extensions/module-hooks.ts', 'src/cli/extensions/provided-*.ts'];
  await bundle(['src/cli/main.ts', ...forExtensions], 'dist/cli', loadedAtStart);
  await cp('src/runtime/ui/page', 'dist/cli/page', { recursive: true });
  await chmod('dist/cli/main.js', 0o755);
}

async function bundle(entryPoints, outdir, inlined) {
  const { metafile } = await build({
    entryPoints,
    entryNames: '[name]',
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    // RxJS offers Node only CommonJS, which cannot be tree-shaken.
    alias: { rxjs: './node_modules/rxjs/dist/esm' },
    external: Object.keys(dependencies).filter((name) => !inlined.includes(name)),
    // Bundled CommonJS packages call require for Node's own modules.
    banner: {
      js: "import { createRequire as $createRequire } from 'node:module'; const require = $createRequire(import.meta.url);",
    },
    legalComments: 'none',
    plugins: [namedRxjsOperators, withoutApiClients],
    metafile: true,
    logLevel: 'warning',
  });
  await writeFile(join(outdir, 'THIRD-PARTY-LICENSES.txt'), await licensesOf(metafile));
}

async function licensesOf({ outputs }) {
  const files = Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const packages = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const notice = async (folder) => {
    const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
    const file = (await readdir(folder)).find((file) => /^licen[cs]e/i.test(file));
    return `${name} ${version} (${license})\n\n${file ? await readFile(join(folder, file), 'utf8') : ''}`;
  };
  return (await Promise.all([...packages].sort().map(notice))).join(`\n${'-'.repeat(80)}\n`);
}
