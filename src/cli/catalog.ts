import { Command } from 'commander';
import { printYaml } from '../formats/documents.js';
import { packCatalog } from '../olm/catalog/pack.js';
import { readCatalog } from '../olm/catalog/paths.js';
import { dnsLabel, objectName } from './names.js';

export const command: Command = new Command('catalog')
  .description('Pack bundle folders or file-based catalogs, and print a CatalogSource with its ConfigMaps')
  .argument('<path...>', 'bundle folders, trees of them, file-based catalogs, or - for standard input')
  .option('--name <name>', 'the name of the CatalogSource', objectName(240), 'local')
  .option('-n, --namespace <name>', 'its namespace (default: the one that kubectl applies it to)', dnsLabel)
  .addHelpText(
    'after',
    `
Serve some bundles to every namespace, or update them:
  weir catalog bundles/ --name mine --namespace olm | kubectl apply --server-side -f -
Wait until Weir has read them:
  kubectl wait -n olm catalogsource/mine --for=jsonpath='{.status.connectionState.lastObservedState}'=READY`,
  )
  .action(async (paths: string[], options: { name: string; namespace?: string }) => {
    const { archive, skipped } = await readCatalog(paths);
    const objects = packCatalog(archive, options);
    if (skipped.length > 0) {
      const more = skipped.length > 3 ? ` and ${skipped.length - 3} more` : '';
      console.error(`Left out files that lie beside bundle folders: ${skipped.slice(0, 3).join(', ')}${more}.`);
    }
    process.stdout.write(printYaml(objects));
  });
