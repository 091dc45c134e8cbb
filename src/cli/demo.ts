import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import {
  debounceTime,
  delay,
  distinctUntilChanged,
  firstValueFrom,
  map,
  NEVER,
  of,
  race,
  share,
  switchMap,
  type Observable,
} from 'rxjs';
import type { Client, KubeObject } from '../index.js';
import type { Catalog, CatalogPackage } from '../olm/catalog/model.js';
import { packCatalog } from '../olm/catalog/pack.js';
import { readCatalog } from '../olm/catalog/paths.js';
import { dnsName } from '../controllers/subscriptions/rules/operator.js';
import { progressLines, treeLines } from './overview/print.js';
import { healthOf, type Health, type ObjectHealth } from '../types/health.js';
import { Subscription } from '../types/olm/index.js';
import { DemoEnvironment } from './demo/environment.js';
import { clusterProfiles, fleetAnnotations, fleetClusters, fleetStory } from './demo/fleet.js';
import { suggestionsFor } from './demo/suggestions.js';
import { prepareTerminal } from './demo/terminal.js';
import { extendOption, loadExtensions, type ExtendFlags } from './extensions/load.js';
import { watchOverview } from './overview/read.js';

interface Options extends ExtendFlags {
  catalog?: string[];
  package?: string;
  fleet?: boolean;
  exit?: boolean;
  registriesConfig?: string;
  uiBindAddress: string;
  metricsBindAddress?: string;
}

const example = fileURLToPath(new URL('../../examples/greeter-operator', import.meta.url));
/** The example's `broken` channel, for a fleet to roll back. */
const brokenExample = `${example}-broken`;
const source = { name: 'demo', namespace: 'olm' };
const namespace = 'operators';
/** How long each health has to last, in milliseconds, to be the outcome. A failure often heals at the next retry. */
const settlesAfter: Partial<Record<Health, number>> = { Ready: 200, Failed: 10_000 };

const say = (line: string): void => console.log(line);

export const command: Command = new Command('demo')
  .description('Install an operator on a local control plane, and stay up to be explored')
  .option('--catalog <path...>', 'bundle folders or file-based catalogs, in place of the example operator')
  .option('--package <name>', 'the package to install, if the catalog has several')
  .option('--fleet', 'install on two clusters from a hub, over MQTT, and upgrade them in waves')
  .option('--exit', "print the Subscription's state once the operator is installed, and end")
  .option('--registries-config <file>', 'mirrors, CAs and plain-HTTP hosts, for a catalog that names bundle images')
  .option('--ui-bind-address <address>', 'where to serve the live page', '127.0.0.1:0')
  .option('--metrics-bind-address <address>', "where to serve the controller's /metrics")
  .addOption(extendOption())
  .action(async (options: Options) => {
    // `npm start` moves to the package's folder, and notes where the user was.
    if (process.env.npm_lifecycle_event === 'start') process.chdir(process.env.INIT_CWD ?? '.');
    const { catalog, archive } = await readCatalog(
      options.catalog ?? (options.fleet ? [example, brokenExample] : [example]),
    );
    const chosen = choosePackage(catalog, options.package);
    const environment = new DemoEnvironment();
    try {
      await runDemo(environment, chosen, archive, options);
    } finally {
      await environment.stop();
    }
  });

async function runDemo(
  environment: DemoEnvironment,
  chosen: CatalogPackage,
  archive: Buffer,
  options: Options,
): Promise<void> {
  const packageName = chosen.name;
  const clusters = options.fleet ? fleetClusters : [];
  const extensions = await loadExtensions(options.extend);
  const { plane, page, log } = await environment.start({ ...options, clusters, extensions, say });

  let latest: ObjectHealth[] = [];
  const overviews = watchOverview(plane.client, namespace).pipe(share());
  const progress = overviews.subscribe((nodes) => {
    for (const line of progressLines(latest, nodes)) say(`  ${line}`);
    latest = nodes;
  });
  try {
    if (options.fleet) say(fleetStory);
    say(`Applying a CatalogSource and a Subscription to ${packageName}${options.fleet ? ', for east and west' : ''}:`);
    const subscription = subscriptionTo(chosen, options);
    // Someone who is watching needs the rest of the output in order to look into a wait, or to end it.
    const longestSilence = options.exit ? 300_000 : 15_000;
    const [installed] = await Promise.all([
      outcomeOf(overviews, longestSilence),
      apply(plane.client, [...packCatalog(archive, source), ...(options.fleet ? clusterProfiles : []), subscription]),
    ]);
    say(['', ...latest.flatMap((node) => treeLines(node)), ''].join('\n'));

    const { name } = subscription.metadata;
    if (options.exit && !installed) throw new Error(`${packageName} did not install. The tree above says why.`);
    if (options.exit) return say(latest.find((node) => node.name === name)!.state);

    // The handlers stay, since under `npm start` one Ctrl-C arrives twice: from the terminal, and from npm.
    const interrupted = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
    say(installed ? `${packageName} is installed.` : `${packageName} is not installed yet, and Weir keeps trying.`);
    say(`The live graph: ${page}`);
    if (options.fleet) say(`Its rollouts on that page: ${page}/#view=fleet`);
    say(`The controller's log: ${log}\n`);
    say(`For kubectl and weir in a second terminal:\n\n  ${await prepareTerminal(environment.planes, namespace)}\n`);
    say('Then try:\n');
    for (const [what, line] of suggestionsFor({ subscription: name, example: !options.catalog, clusters })) {
      say(`  # ${what}\n  ${line}\n`);
    }
    say('Changes show here. Press Ctrl-C to stop and remove everything.');
    await interrupted;
  } finally {
    progress.unsubscribe();
  }
}

function choosePackage({ packages }: Catalog, asked: string | undefined): CatalogPackage {
  const names = [...packages.keys()];
  const chosen = packages.get(asked ?? (names.length === 1 ? names[0]! : ''));
  if (chosen) return chosen;
  const fault = asked === undefined ? 'Choose a package with --package' : `The catalog has no package ${asked}`;
  throw new Error(`${fault}. It has ${names.join(', ')}.`);
}

function subscriptionTo({ name, defaultChannel }: CatalogPackage, { fleet }: Options): Subscription {
  return {
    apiVersion: Subscription.apiVersion,
    kind: Subscription.kind,
    metadata: { name: dnsName(name), namespace, ...(fleet && { annotations: fleetAnnotations }) },
    spec: { name, channel: defaultChannel, source: source.name, sourceNamespace: source.namespace },
  };
}

async function apply(client: Client, objects: readonly KubeObject[]): Promise<void> {
  for (const name of new Set(objects.map(({ metadata }) => metadata.namespace!)))
    await client.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  for (const object of objects) await client.apply(object);
}

/** Whether everything became ready, as opposed to failing for a while or standing still for `longestSilence`. */
function outcomeOf(overviews: Observable<ObjectHealth[]>, longestSilence: number): Promise<boolean> {
  const settled = overviews.pipe(
    map((nodes) => (nodes.length > 0 ? healthOf(nodes) : 'Progressing')),
    distinctUntilChanged(),
    switchMap((health) => (settlesAfter[health] ? of(health === 'Ready').pipe(delay(settlesAfter[health])) : NEVER)),
  );
  const stalled = overviews.pipe(
    debounceTime(longestSilence),
    map(() => false),
  );
  return firstValueFrom(race(settled, stalled));
}
