// `npm run image`: writes the Dockerfile's image as an OCI archive, with no container engine and no root.
import { Command, Option } from 'commander';
import { accessSync, constants, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../../src/types/errors.js';
import { buildImage, fullName, writeArchive, type BuildOptions } from './build.js';

const context = join(import.meta.dirname, '../..');
const { version } = JSON.parse(readFileSync(join(context, 'package.json'), 'utf8')) as { version: string };
// npm runs a script in the package's folder, and paths mean what they did where the user typed them.
const asTyped = (path: string): string => resolve(process.env.INIT_CWD ?? '', path);

const command = new Command('npm run image --')
  .description("Writes the Dockerfile's image as an OCI archive, and prints its digest.")
  .option('-o, --output <file>', 'the archive', 'weir.tar')
  .option('-t, --tag <name>', "the image's name", `weir:${version}`)
  .option('--base <image>', "a base image with Node on its PATH, in place of the Dockerfile's")
  .option('--platform <os/architecture>', "that of the base image (default: Linux, on this machine's processor)")
  .addOption(
    new Option('--node <folder>', 'a folder with bin/node for Linux, in place of a base image')
      .argParser(asTyped)
      .conflicts(['base', 'platform']),
  );
const { output, tag, ...options } = command
  .parse()
  .opts<Omit<BuildOptions, 'context'> & { output: string; tag: string }>();

try {
  const name = fullName(tag);
  accessSync(dirname(asTyped(output)), constants.W_OK);
  const digest = await writeArchive(
    await buildImage({ context, say: console.error, ...options }),
    name,
    asTyped(output),
  );
  console.log(`${output} holds ${name}. Its OCI manifest is ${digest}.`);
} catch (error) {
  command.error(`No image was written: ${messageOf(error).trim()}`);
}
