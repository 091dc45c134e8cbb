import { Command, InvalidArgumentError } from 'commander';
import { documentLimits, printYaml } from '../formats/documents.js';
import { celLimits } from '../slices/cel.js';
import { objectsIn } from '../slices/input.js';
import { packSet, setLimits } from '../slices/pack.js';
import { documentsAt } from './documents-at.js';
import { dnsLabel, objectName } from './names.js';

interface Options {
  name: string;
  namespace?: string;
  cluster?: string;
  label?: Record<string, string>;
  allowEmpty?: boolean;
}

function addLabel(text: string, labels: Options['label']): Options['label'] {
  const [, key, value = ''] = /^([\w./-]+)=([\w.-]*)$/.exec(text) ?? [];
  if (!key) throw new InvalidArgumentError('Use KEY=VALUE, as in team=shop.');
  return { ...labels, [key]: value };
}

export const command: Command = new Command('slice')
  .description('Pack manifests into a set of ResourceSlices, and print it')
  .argument('<path...>', 'YAML or JSON files, folders of them, or - for standard input')
  .requiredOption('--name <name>', 'the name of the set', objectName())
  .option('-n, --namespace <name>', 'the namespace of the set, and of objects that name none', dnsLabel)
  .option('--cluster <name>', 'deliver the set to this cluster of the fleet', dnsLabel)
  .option('-l, --label <key=value>', 'label every slice of the set (repeatable)', addLabel)
  .option('--allow-empty', 'accept input with no objects, which prunes all that the set holds')
  .addHelpText(
    'after',
    `
Apply a set, or a new revision of it. Objects that have left it are pruned:
  weir slice manifests/ --name app | kubectl apply --server-side -f -
Wait until all of it is ready:
  kubectl wait --for=condition=Ready resourceslices.eno.azure.io/app --timeout=5m
Delete it with its objects. CRDs, Namespaces and PersistentVolumeClaims stay:
  kubectl delete resourceslices.eno.azure.io/app

Limits: ${setLimits.objectBytes / 1024} KiB an object, ${setLimits.objects} objects a set, ${documentLimits.nesting} levels of nesting,
${documentLimits.aliasGrowth} values and characters added by the aliases of a document,
${celLimits.characters} characters a CEL readiness check.`,
  )
  .action(async (paths: string[], { allowEmpty, label, ...options }: Options) => {
    const objects = await objectsIn(documentsAt(paths), options.namespace);
    // A generator that fails in a pipe prints nothing, and applying nothing would prune everything.
    if (objects.length === 0 && !allowEmpty) {
      throw new Error(`Found no objects in ${paths.join(', ')}. To empty the set, pass --allow-empty.`);
    }
    const { head, parts } = packSet(objects, { ...options, labels: label });
    process.stdout.write(printYaml([head, ...parts]));
  });
