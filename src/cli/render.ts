import { Command, Option } from 'commander';
import { printYaml } from '../formats/documents.js';
import { readBundleFolder } from '../olm/catalog/folder.js';
import { parseCsv } from '../olm/render/csv.js';
import { allNamespaces } from '../olm/render/placement.js';
import { render } from '../olm/render/render.js';
import { rankOf } from '../slices/kind-order.js';
import { dnsLabel } from './names.js';

interface Options {
  namespace: string;
  targetNamespace?: string[];
  output: 'yaml' | 'json';
}

export const command: Command = new Command('render')
  .summary('print the objects that a bundle installs')
  .description(
    'Print the objects that a bundle installs, under the names that OLM v1 gives them. Needs no cluster, and makes no certificates.',
  )
  .argument('<bundle-dir>', 'a folder with manifests/ and metadata/')
  .option('-n, --namespace <name>', 'the namespace to install in', dnsLabel, 'default')
  .option(
    '--target-namespace <name>',
    'a namespace for the operator to watch; repeat for several (default: all)',
    (name, earlier: string[] = []) => [...earlier, dnsLabel(name)],
  )
  .addOption(
    new Option('-o, --output <format>', 'YAML documents, or a JSON List').choices(['yaml', 'json']).default('yaml'),
  )
  .action(async (folder: string, { namespace, targetNamespace = [allNamespaces], output }: Options) => {
    const { csv, objects } = await readBundleFolder(folder);
    const rendered = render(parseCsv(csv), objects, { namespace, targets: [...new Set(targetNamespace)] });
    const items = rendered.sort((a, b) => rankOf(a.kind) - rankOf(b.kind));
    process.stdout.write(
      output === 'json' ? `${JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2)}\n` : printYaml(items),
    );
  });
