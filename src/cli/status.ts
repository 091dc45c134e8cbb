import { Command, InvalidArgumentError, Option } from 'commander';
import { debounceTime, distinctUntilChanged, filter, firstValueFrom, from, map, takeUntil, tap, timer } from 'rxjs';
import { defaultClusterNamespace } from '../controllers/subscriptions/cluster-profiles.js';
import { longestTimer } from '../graph/time.js';
import type { Client, KubeconfigOptions } from '../index.js';
import { clustersOverview } from '../controllers/health/clusters.js';
import { progressLines, treeLines } from './overview/print.js';
import { healthOf, type ObjectHealth } from '../types/health.js';
import { kubeconfigFlags } from '../runtime/command.js';
import { parseDuration } from '../types/duration.js';
import { dnsLabel } from './names.js';
import { readFleet } from './overview/read-fleet.js';
import { readOverview, watchOverview } from './overview/read.js';
import { plain } from '../formats/plain.js';
import { withClient } from './with-client.js';

interface Options extends KubeconfigOptions {
  namespace?: string;
  allNamespaces?: boolean;
  output: 'tree' | 'json';
  clusters?: boolean;
  clusterNamespace: string;
  wait?: boolean;
  timeout: number;
}

/** A Subscription's status does not say which spec it describes, so "ready" counts only once it has held this long. */
const steadyFor = 1000;

function duration(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined || milliseconds >= 2 ** 31)
    throw new InvalidArgumentError('Use a form such as 90s or 5m.');
  return milliseconds;
}

export const command: Command = kubeconfigFlags(new Command('status'))
  .description('Show Subscriptions and sets of slices, down to the objects that are not ready')
  .argument('[name...]', 'only these Subscriptions or sets, or with --clusters, these clusters')
  .option('-n, --namespace <name>', "default: the context's namespace, or with --clusters, all", dnsLabel)
  .option('-A, --all-namespaces', 'look in every namespace')
  .addOption(
    new Option('--clusters', "show each of the fleet's clusters, when it was last heard, and its operators").conflicts(
      'wait',
    ),
  )
  .option('--cluster-namespace <name>', 'with --clusters: as for weir run', dnsLabel, defaultClusterNamespace)
  .addOption(new Option('-o, --output <format>', 'how to print it').choices(['tree', 'json']).default('tree'))
  .option('-w, --wait', 'wait until all of it is ready, with progress on standard error')
  .addOption(
    new Option('--timeout <duration>', 'how long to read and wait; 0 reads once, however long that takes')
      .argParser(duration)
      .default(300_000, '5m'),
  )
  .addHelpText(
    'after',
    `
Exit codes:
  0  The status was read. With --wait, all of it is ready.
  1  It could not be read, a name does not exist, or there is nothing to wait for.
  2  With --wait: time ran out, and something has failed or was rolled back.
  3  With --wait: time ran out, and something is still under way, paused, or waiting for approval or a wave.`,
  )
  .action(async (names: string[], options: Options) => {
    if (!options.clusters && command.getOptionValueSource('clusterNamespace') === 'cli')
      throw new Error('--cluster-namespace needs --clusters.');
    await withClient(options, (client) => (options.clusters ? showClusters : showStatus)(client, names, options));
  });

/** Closing the client ends a read that is left behind. */
async function inTime<T>(read: Promise<T>, { timeout }: Options): Promise<T> {
  if (timeout === 0) return read;
  const result = await firstValueFrom(from(read).pipe(takeUntil(timer(Math.min(timeout, longestTimer)))), {
    defaultValue: undefined,
  });
  if (result === undefined) throw new Error('Time ran out before the API server had answered.');
  return result;
}

function print(nodes: ObjectHealth[], absent: string | undefined, { output }: Options): void {
  if (output === 'json') console.log(JSON.stringify({ health: healthOf(nodes), items: nodes }, undefined, 2));
  else if (absent) console.error(absent);
  else console.log(nodes.flatMap((node) => treeLines(node)).join('\n'));
}

/** A cluster is in no namespace, so by default it shows with the sets of all. */
async function showClusters(client: Client, names: string[], options: Options): Promise<void> {
  const { clusterNamespace } = options;
  const namespace = options.allNamespaces ? undefined : options.namespace;
  const fleet = await inTime(readFleet(client, { namespace, clusterNamespace }), options);
  for (const note of fleet.notes) console.error(`weir: ${plain(note)}`);
  const nodes = clustersOverview(fleet, Date.now()).filter(({ name }) => names.length === 0 || names.includes(name));
  const known = `a ClusterProfile in namespace ${clusterNamespace} or a set ${whereIs(namespace)}`;
  const missing = names.filter((name) => !nodes.some((node) => node.name === name));
  if (missing.length > 0) throw new Error(`No cluster named ${missing.join(' or ')} has ${known}.`);
  print(nodes, nodes.length === 0 ? `No cluster has ${known}.` : undefined, options);
}

function whereIs(namespace: string | undefined): string {
  return namespace === undefined ? 'in any namespace' : `in namespace ${namespace}`;
}

async function showStatus(client: Client, names: string[], options: Options): Promise<void> {
  const deadline = performance.now() + options.timeout;
  const namespace = options.allNamespaces ? undefined : (options.namespace ?? (await client.defaultNamespace()));
  const where = whereIs(namespace);
  const chosen = (nodes: ObjectHealth[]) =>
    names.length > 0 ? nodes.filter(({ name }) => names.includes(name)) : nodes;
  const absence = (nodes: ObjectHealth[]): string | undefined => {
    const missing = names.filter((name) => !nodes.some((node) => node.name === name));
    if (missing.length > 0) return `There is no Subscription or set named ${missing.join(' or ')} ${where}.`;
    return nodes.length === 0 ? `There are no Subscriptions or sets ${where}.` : undefined;
  };

  let nodes = chosen(await inTime(readOverview(client, namespace), options));
  if (options.wait && !absence(nodes)) {
    let reported: ObjectHealth[] = [];
    const ended = watchOverview(client, namespace).pipe(
      map(chosen),
      tap((latest) => {
        for (const line of progressLines(reported, latest)) console.error(line);
        nodes = reported = latest;
      }),
      map((latest) => healthOf(latest) === 'Ready'),
      distinctUntilChanged(),
      debounceTime(steadyFor),
      filter(Boolean),
      takeUntil(timer(Math.min(Math.max(0, deadline - performance.now()), longestTimer))),
    );
    await firstValueFrom(ended, { defaultValue: false });
  }

  const absent = absence(nodes);
  if (absent && (options.wait || names.length > 0)) throw new Error(absent);
  const health = healthOf(nodes);
  print(nodes, absent, options);
  if (options.wait && health !== 'Ready') {
    console.error('weir: Time ran out before everything was ready.');
    process.exitCode = health === 'Failed' ? 2 : 3;
  }
}
