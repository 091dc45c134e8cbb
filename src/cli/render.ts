import { Command, InvalidArgumentError, Option } from 'commander';
import { printYaml } from '../formats/documents.js';
import { readBundleFolder } from '../olm/catalog/folder.js';
import { blueprintOf } from '../olm/render/blueprint.js';
import { allNamespaces } from '../olm/render/placement.js';
import { render } from '../olm/render/render.js';
import { rankOf } from '../slices/kind-order.js';

interface Options {
  namespace: string;
  targetNamespace?: string[];
  output: 'yaml' | 'json';
}

function namespaceName(name: string): string {
  if (/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(name)) return name;
  throw new InvalidArgumentError('A namespace has up to 63 lower-case letters, digits and inner dashes.');
}

export const command: Command = new Command('render')
  .summary('print the objects that a bundle installs')
  .description(
    'Print the objects that a bundle installs, under the names that OLM v1 gives them. Needs no cluster, and makes no certificates.',
  )
  .argument('<bundle-dir>', 'a folder with manifests/ and metadata/')
  .option('-n, --namespace <name>', 'the namespace to install in', namespaceName, 'default')
  .option(
    '--target-namespace <name>',
    'a namespace for the operator to watch; repeat for several (default: all)',
    (name, earlier: string[] = []) => [...earlier, namespaceName(name)],
  )
  .addOption(
    new Option('-o, --output <format>', 'YAML documents, or a JSON List').choices(['yaml', 'json']).default('yaml'),
  )
  .action(async (folder: string, { namespace, targetNamespace = [allNamespaces], output }: Options) => {
    const { csv, objects } = await readBundleFolder(folder);
    const rendered = render(blueprintOf(csv), objects, { namespace, targets: [...new Set(targetNamespace)] });
    const items = rendered.sort((a, b) => rankOf(a.kind) - rankOf(b.kind));
    process.stdout.write(
      output === 'json' ? `${JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2)}\n` : printYaml(items),
    );
  });
