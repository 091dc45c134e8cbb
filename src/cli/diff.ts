import { Command, InvalidArgumentError, Option } from 'commander';
import { defaultClusterNamespace } from '../controllers/subscriptions/cluster-profiles.js';
import { plain } from '../formats/plain.js';
import type { Client, KubeconfigOptions } from '../index.js';
import { defaultGlobalNamespace } from '../olm/names.js';
import { kubeconfigFlags } from '../runtime/command.js';
import { messageOf } from '../types/errors.js';
import { loadTransforms } from './diff/extensions.js';
import { readFiles, storedSubscription } from './diff/inputs.js';
import { asMarkdown, asText } from './diff/print.js';
import type { Report } from './diff/report.js';
import { diffSet } from './diff/sets.js';
import { diffSubscriptions, type ControllerFlags } from './diff/subscriptions.js';
import { extendOption, type ExtendFlags } from './extensions/load.js';
import { dnsLabel, objectName } from './names.js';
import { withClient } from './with-client.js';

interface Options extends KubeconfigOptions, ControllerFlags, ExtendFlags {
  namespace?: string;
  filename?: string[];
  output: 'text' | 'markdown';
}

/** Those of `kubectl diff`. Node and commander fail with 1, which a script would take for changes. */
const exitCodes = { same: 0, changes: 1, error: 2 };

function subscriptionName(text: string): string {
  const name = /^(?:subs?|subscriptions?)(?:\.operators\.coreos\.com)?\/(.*)$/i.exec(text)?.[1];
  if (name === undefined) throw new InvalidArgumentError('Use subscription/NAME, or -f for a file.');
  return objectName()(name);
}

export const command: Command = kubeconfigFlags(new Command('diff'))
  .description("Show what a Subscription's next hop, a changed Subscription or a set would change. It writes nothing")
  .argument('[subscription/NAME]', 'a Subscription of the cluster', subscriptionName)
  .option(
    '-f, --filename <path>',
    'Subscriptions and sets: a file, a folder, or - for standard input (repeatable)',
    (path, earlier: string[] = []) => [...earlier, path],
  )
  .option('-n, --namespace <name>', "for what names none (default: the context's namespace)", dnsLabel)
  .addOption(
    new Option('-o, --output <format>', 'markdown suits a pull request').choices(['text', 'markdown']).default('text'),
  )
  .optionsGroup('Give these as weir run has them:')
  .addOption(extendOption())
  .option('--default-service-account <name>', 'the account that slices are applied as', objectName())
  .option('--global-catalog-namespace <name>', 'catalogs here serve every namespace', dnsLabel, defaultGlobalNamespace)
  .option('--cluster-namespace <name>', "where the fleet's ClusterProfiles are", dnsLabel, defaultClusterNamespace)
  .option('--registries-config <file>', 'mirrors, CAs and plain-HTTP hosts for pulling images')
  .addHelpText('after', '\nExit code 0: no change. 1: changes. 2: an error.')
  .exitOverride(({ exitCode }) => process.exit(exitCode && exitCodes.error))
  .action(async (name: string | undefined, options: Options) => {
    process.on('uncaughtException', fail);
    const reports = await withClient(options, (client) => reportsOn(client, name, options)).catch(fail);
    const text = options.output === 'markdown' ? asMarkdown(reports) : asText(reports);
    const code = reports.some(({ differs }) => differs) ? exitCodes.changes : exitCodes.same;
    // An extension may have left a timer running.
    process.stdout.write(text, () => process.exit(code));
  });

function fail(error: unknown): never {
  console.error(`weir: ${plain(messageOf(error))}`);
  process.exit(exitCodes.error);
}

async function reportsOn(client: Client, name: string | undefined, options: Options): Promise<Report[]> {
  const { filename } = options;
  if ((name === undefined) === (filename === undefined)) throw new Error('Give either subscription/NAME or -f FILE.');
  const namespace = options.namespace ?? (await client.defaultNamespace());
  const { subscriptions, sets } = filename
    ? await readFiles(client, filename, { namespace, isFromFlag: options.namespace !== undefined })
    : { subscriptions: [await storedSubscription(client, { namespace, name: name! })], sets: [] };
  const transforms = await loadTransforms(client, options.extend);
  const reports = await diffSubscriptions(client, subscriptions, transforms, options);
  for (const set of sets) reports.push(...(await diffSet(client, set, transforms)));
  return reports;
}
