import { readFile } from 'node:fs/promises';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { isDnsLabel } from '../../types/names.js';
import type { Manager } from '../manager.js';
import type { ControllerProgram } from '../program.js';
import type { PictureFormat } from '../ui/draw.js';
import { deploymentObjects } from './deployment.js';
import { rbacObjects } from './rbac.js';
import { crdsWithConversion, serviceEndpoint, servingObjects, type WebhookEndpoint } from './webhooks.js';

/** Wires the program with the flags of `run`. With `lenient`, it does without those that are required. */
type Wire = (args: readonly string[], options: { lenient: boolean }) => Promise<Manager>;

interface InstallFlags {
  namespace: string;
  caBundle?: string;
}

interface BundleFlags {
  image?: string;
  version: string;
  channel: string;
  replaces?: string;
}

/** The commands that need no cluster. Each loads only what it prints with. */
export function addPrintingCommands(
  root: Command,
  { name, kinds = [] }: Pick<ControllerProgram, 'name' | 'kinds'>,
  wire: Wire,
): void {
  const lenient = { lenient: true };
  const withRunFlags = (command: Command): Command =>
    command
      .argument('[flags...]', 'after --: flags of the run command')
      .showHelpAfterError('(flags for the program itself go after --)');
  const withNamespace = (command: Command): Command =>
    command.option('-n, --namespace <name>', 'where the controller runs', parseOwnNamespace, name);
  const withNamespaceAndCa = (command: Command): Command =>
    withNamespace(command).option(
      '--ca-bundle <file>',
      "who signs the webhooks' certificate, in PEM (default: cert-manager does)",
    );
  const endpointAt = async ({ namespace, caBundle }: InstallFlags): Promise<WebhookEndpoint> =>
    serviceEndpoint(name, namespace, caBundle === undefined ? undefined : await readFile(caBundle, 'utf8'));

  withRunFlags(root.command('graph'))
    .description('Print the wiring')
    .addOption(new Option('-o, --output <format>').choices(['mermaid', 'dot', 'svg']).default('mermaid'))
    .action(async (args: string[], { output }: { output: PictureFormat }) => {
      const { draw } = await import('../ui/draw.js');
      process.stdout.write(draw((await wire(args, lenient)).graph.describe(), output));
    });
  withNamespaceAndCa(root.command('crds').alias('crd'))
    .description('Print the CustomResourceDefinitions')
    .action(async (flags: InstallFlags) => print(crdsWithConversion(kinds, await endpointAt(flags))));
  withRunFlags(withNamespace(root.command('rbac')))
    .description('Print a ServiceAccount with the roles that the wiring needs')
    .action(async (args: string[], { namespace }: InstallFlags) =>
      print(rbacObjects(name, namespace, await wire(args, lenient))),
    );
  withRunFlags(withNamespaceAndCa(root.command('webhooks')))
    .description('Print the webhook configurations, with their Service and certificate')
    .action(async (args: string[], flags: InstallFlags) =>
      print(servingObjects(await wire(args, lenient), kinds, await endpointAt(flags))),
    );
  withRunFlags(withNamespace(root.command('deployment')))
    .description('Print a Namespace and a Deployment')
    .option('--image <image>', "the program's image", name)
    .action(async (args: string[], { namespace, image }: InstallFlags & { image: string }) => {
      const { webhooks } = await wire(args, { lenient: false });
      await print(deploymentObjects({ name, image, args, servesWebhooks: !webhooks.isEmpty }, namespace));
    });
  withRunFlags(root.command('bundle'))
    .description('Print an OLM bundle as a file-based catalog, or write it as a folder')
    .option('--image <image>', `the program's image (default: ${name}:VERSION)`)
    .option('--version <version>', 'a semantic version', '0.1.0')
    .option('--channel <name>', 'the channel that it is in', 'stable')
    .option('--replaces <version>', 'the version that it upgrades from')
    .option('--output-dir <folder>', 'write manifests/, metadata/ and bundle.Dockerfile here')
    .action(async (args: string[], { outputDir, ...release }: BundleFlags & { outputDir?: string }) => {
      const [{ bundleOf }, { catalogOf, writeBundle }] = await Promise.all([
        import('./bundle.js'),
        import('./bundle-files.js'),
      ]);
      const { image = `${name}:${release.version}` } = release;
      const bundle = bundleOf({ ...release, name, image, args, kinds }, await wire(args, { lenient: false }));
      await (outputDir === undefined ? print(catalogOf(bundle)) : writeBundle(bundle, outputDir));
    });
}

function parseOwnNamespace(text: string): string {
  if (isDnsLabel(text)) return text;
  throw new InvalidArgumentError(
    'Name the one namespace where it runs. For those that it watches, write -- --namespace=a,b.',
  );
}

async function print(objects: readonly object[]): Promise<void> {
  const { printYaml } = await import('../../formats/documents.js');
  process.stdout.write(printYaml(objects));
}
