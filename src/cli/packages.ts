import { Command } from 'commander';
import { ApiError, KindNotServedError, type Client, type KubeconfigOptions } from '../index.js';
import { defaultGlobalNamespace } from '../olm/names.js';
import { kubeconfigFlags } from '../runtime/command.js';
import { PackageManifest } from '../types/olm/package-manifest.js';
import { dnsLabel } from './names.js';
import { detailLines, listLines, packagesIn, search, type Package } from './packages/print.js';
import { withClient } from './with-client.js';

interface Options extends KubeconfigOptions {
  namespace?: string;
  allNamespaces?: boolean;
  globalCatalogNamespace: string;
}

export const command: Command = kubeconfigFlags(new Command('packages'))
  .description("Search the packages that a namespace can subscribe to, or show one package's upgrade graph")
  .argument('[name]', "a package's name, or text to look for in names, providers, keywords, kinds and summaries")
  .option('-n, --namespace <name>', "default: the context's namespace", dnsLabel)
  .option('-A, --all-namespaces', 'look in the catalogs of every namespace')
  .option('--global-catalog-namespace <name>', 'catalogs here serve every namespace', dnsLabel, defaultGlobalNamespace)
  .action((name: string | undefined, options: Options) =>
    withClient(options, (client) => showPackages(client, name, options)),
  );

async function showPackages(client: Client, name: string | undefined, options: Options): Promise<void> {
  const { allNamespaces, namespace = await client.defaultNamespace(), globalCatalogNamespace } = options;
  const namespaces = allNamespaces ? [undefined] : [...new Set([namespace, globalCatalogNamespace])];
  const where = allNamespaces ? 'in any namespace' : `in namespace ${namespaces.join(' or ')}`;
  const packages = await readPackages(client, namespaces);
  const named = packages.filter(({ packageName }) => packageName === name);
  const found = search(packages, name ?? '');

  if (named.length > 0) {
    console.log(named.map((each) => detailLines(each).join('\n')).join('\n\n'));
    const others = found.filter((each) => !named.includes(each));
    if (others.length > 0) console.log(['', 'Other matches:', ...listLines(others)].join('\n'));
  } else if (found.length > 0) console.log(listLines(found).join('\n'));
  else if (name !== undefined) throw new Error(`No package ${where} matches ${JSON.stringify(name)}.`);
  else console.error(`There are no packages ${where}. \`kubectl get catalogsources -A\` lists the catalogs.`);
}

/** A user who may read only one of the namespaces is shown that one, with a note. */
async function readPackages(client: Client, namespaces: (string | undefined)[]): Promise<Package[]> {
  const refusals: ApiError[] = [];
  const list = (namespace: string | undefined): Promise<PackageManifest[]> =>
    client.list(PackageManifest, { namespace }).catch((error: unknown) => {
      if (error instanceof KindNotServedError)
        throw new Error(
          'This cluster has no PackageManifests; apply deploy/crds/packagemanifests.yaml, and Weir lists them unless OLM runs.',
        );
      if (ApiError.is(error, 503))
        throw new Error(
          `PackageManifests are unavailable; if OLM is gone, delete its APIService v1.${PackageManifest.group}.`,
        );
      if (!ApiError.is(error, 403) || refusals.push(error) === namespaces.length) throw error;
      return [];
    });
  const manifests = await Promise.all(namespaces.map(list));
  for (const { message } of refusals) console.error(`weir: Some packages are left out: ${message}`);
  return packagesIn(manifests.flat());
}
