import { Command } from 'commander';
import { printYaml } from '../formats/documents.js';
import { packCatalog } from '../olm/catalog/pack.js';
import { readCatalog } from '../olm/catalog/paths.js';

export const command = new Command('catalog')
  .description('Pack bundle folders or file-based catalogs, and print a CatalogSource with its ConfigMaps')
  .argument('<path...>', 'a bundle folder, a tree of them, or a file-based catalog (- is standard input)')
  .option('--name <name>', 'the name of the CatalogSource', 'local')
  .option('-n, --namespace <namespace>', "its namespace (default: kubectl's, when the output is applied)")
  .action(async (paths: string[], options: { name: string; namespace?: string }) => {
    const { archive } = await readCatalog(paths);
    process.stdout.write(printYaml(packCatalog(archive, options)));
  });
