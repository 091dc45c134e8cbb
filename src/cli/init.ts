import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { filesUnder, packPackage } from './init/pack-package.js';
import { quoted } from './shell-word.js';

const packageRoot = fileURLToPath(new URL('../..', import.meta.url));
const templateName = 'widget-operator';
const template = join(packageRoot, 'examples', templateName);

/** It has to do for a Service with a suffix. */
const validName = /^[a-z]([a-z\d-]{0,48}[a-z\d])?$/;
/** Kubernetes' own namespaces, and the words that YAML would not read as text. */
const takenName = /^(default|kube-.*|true|false|null|yes|no|on|off|y|n)$/;

export const command: Command = new Command('init')
  .description('Make a project for a new operator, which builds and passes its tests')
  .argument('<name>', 'the folder to make. Its name is that of the operator')
  .action(async (folder: string) => {
    const name = basename(resolve(folder));
    if (!validName.test(name))
      throw new Error(
        `"${name}" cannot name an operator. Use up to 50 lower-case letters, digits and dashes, starting with a letter.`,
      );
    if (takenName.test(name))
      throw new Error(
        `"${name}" means something else to Kubernetes or YAML. Try ${name.replace(/^kube-/, '')}-operator.`,
      );
    const files = await projectFiles(name);

    await mkdir(folder, { recursive: true });
    const present = (await readdir(folder)).filter((file) => file !== '.git');
    if (present.length > 0) throw new Error(`${folder} is not empty. Choose another name.`);
    for (const [path, content] of files) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), content);
    }
    console.log(
      `Made ${folder}. Its README.md says how to deploy it. Next:\n\n  cd ${quoted(folder)}\n  npm install\n  npm test`,
    );
  });

async function projectFiles(name: string): Promise<Map<string, string | Buffer>> {
  const files = new Map<string, string | Buffer>();
  for (const path of await filesUnder(template)) {
    const isBuilt = /^(node_modules|dist)\//.test(path);
    if (!isBuilt) files.set(path, (await readFile(join(template, path), 'utf8')).replaceAll(templateName, name));
  }
  // npm leaves this file out of a package.
  files.set('.gitignore', 'node_modules/\ndist/\n');
  // The project depends on this very build, which needs no registry.
  const { filename, tarball } = await packPackage(packageRoot);
  return files.set(filename, tarball);
}
