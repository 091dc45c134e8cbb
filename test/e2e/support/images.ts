import { build } from 'esbuild';
import { join } from 'node:path';
import { crane, programImage } from '../../../scripts/image/base.js';
import { buildImage, writeArchive } from '../../../scripts/image/build.js';
import { withLayer } from '../../../scripts/image/oci.js';
import { withoutApiClients } from '../../../scripts/without-api-clients.js';
import { ensurePrograms, mosquitto } from '../../../src/testing/programs.js';
import { thisNode } from '../../package/image.js';
import { root, temporaryFolder } from '../../support/index.js';
import { checkOutFirstRelease } from '../../upgrade/releases.js';
import { cluster } from './cluster.js';
import { succeed } from './commands.js';

async function load(image, tag: string) {
  const archive = join(temporaryFolder(), 'image.tar');
  await writeArchive(image, tag, archive);
  await cluster.importImage(archive);
  return tag;
}

/** As the README does it. */
export async function loadWeir() {
  const archive = join(temporaryFolder(), 'weir.tar');
  await succeed('npm', ['run', 'image', '--', `--node=${thisNode}`, `--output=${archive}`], { cwd: root });
  await cluster.importImage(archive);
}

/** Returns its checkout. The image is `weir:first`. */
export async function loadFirstRelease() {
  const context = await checkOutFirstRelease();
  await load(await buildImage({ context, node: thisNode }), 'weir:first');
  return context;
}

const asNonRoot = async (program, Entrypoint, files = []) =>
  withLayer(await programImage(program), new Map(files), { Entrypoint, User: '65532:65532' });

/** It serves as the registry, and as an operator that costs next to nothing. */
export async function loadCrane() {
  return load(await asNonRoot((await ensurePrograms(crane)).crane, ['crane']), 'crane:e2e');
}

export async function loadBroker() {
  const settings = ['/mosquitto.conf', Buffer.from('listener 1883\nallow_anonymous true\n')];
  const { mosquitto: program } = await ensurePrograms(mosquitto);
  return load(await asNonRoot(program, ['mosquitto', '-c', '/mosquitto.conf'], [settings]), 'mosquitto:e2e');
}

/** The archive of the operator's image, and a function that runs one of its commands here. */
export async function buildEchoOperator() {
  const folder = temporaryFolder();
  const [outfile, archive] = [join(folder, 'main.mjs'), join(folder, 'image.tar')];
  await build({
    entryPoints: [join(import.meta.dirname, '../echo-operator.ts')],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    alias: { 'kube-weir': join(root, 'src/index.ts') },
    banner: { js: "import { createRequire as $make } from 'node:module'; const require = $make(import.meta.url);" },
    plugins: [withoutApiClients],
  });
  await writeArchive(
    await asNonRoot(process.execPath, ['node', '/main.mjs'], [['/main.mjs', outfile]]),
    'echo:1',
    archive,
  );
  return { archive, print: (command) => succeed(process.execPath, [outfile, command]) };
}
