import { createHash } from 'node:crypto';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { collectDefaultMetrics } from 'prom-client';
import type { KubeconfigOptions } from '../kube/kubeconfig.js';
import { parseLabelSelector } from '../types/label-selector.js';
import { isDnsLabel } from '../types/names.js';
import { namespacesIn } from '../types/namespace-list.js';
import { messageOf } from '../types/errors.js';
import { defaultCertDir, webhookPort, type Addresses } from './endpoints.js';
import { parseAddress } from './http.js';
import { logLevels, type LogLevel } from './log.js';
import type { Manager, ManagerOptions } from './manager.js';

export interface ManagerFlags extends KubeconfigOptions, Addresses {
  leaderElect?: boolean;
  leaderElectionNamespace?: string;
  logLevel?: LogLevel;
}

export interface ShardFlags {
  namespace?: string;
  selector?: string;
}

/** Makes a parser that throws into one that lets commander name the flag. */
const checkedBy = (check: (text: string) => unknown) => (text: string) => {
  try {
    check(text);
    return text;
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
};

function parseSwitch(text: string): boolean {
  if (text !== 'true' && text !== 'false') throw new InvalidArgumentError('Use true or false.');
  return text === 'true';
}

/** In one spelling, since the Lease is named for it. An empty list is OLM's word for all. */
function parseNamespaces(text: string): string {
  const names = namespacesIn(text).filter((name) => name !== undefined);
  const wrong = names.find((name) => !isDnsLabel(name));
  if (wrong) throw new InvalidArgumentError(`"${wrong}" is not the name of a namespace.`);
  // Taken for an empty list, a stray comma would widen the work to the whole cluster.
  if (names.length === 0 && text.trim()) throw new InvalidArgumentError('It names no namespace.');
  return names.sort().join();
}

export function kubeconfigFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'default: $KUBECONFIG, then ~/.kube/config, then the service account of the pod')
    .option('--context <name>', "default: the kubeconfig's current context");
}

/** The flags that every long-running controller has. */
export function managerFlags(command: Command): Command {
  const address = checkedBy(parseAddress);
  return kubeconfigFlags(command)
    .option('--leader-elect [boolean]', 'work only while holding a Lease, so that replicas can stand by', parseSwitch)
    .option('--leader-election-namespace <name>', 'where the Lease is (default: the namespace of the pod or context)')
    .option('--metrics-bind-address <address>', 'serve /metrics, such as on :8080 (default: off)', address)
    .option(
      '--health-probe-bind-address <address>',
      'serve /healthz and /readyz, such as on :8081 (default: off)',
      address,
    )
    .option('--ui-bind-address <address>', 'serve the live page; a bare port means loopback (default: off)', address)
    .addOption(
      new Option('--log-level <level>', 'of the JSON lines on standard error').choices(logLevels).default('info'),
    );
}

export function webhookFlags(command: Command): Command {
  return command
    .option(
      '--webhook-bind-address <address>',
      'serve the webhooks, if there are any; 0 for off',
      checkedBy(parseAddress),
      `:${webhookPort}`,
    )
    .option('--webhook-cert-dir <folder>', 'where their tls.crt and tls.key are', defaultCertDir);
}

/** The flags that split the work between Deployments. */
export function shardFlags(command: Command): Command {
  return command
    .option('-n, --namespace <names>', 'work only on this namespace, or on these with commas between', parseNamespaces)
    .option('-l, --selector <labels>', 'work only on objects with these labels', checkedBy(parseLabelSelector));
}

/** Each shard has a Lease of its own. It does not set the manager's own `namespace` and `selector`. */
export function managerOptions(name: string, flags: ManagerFlags & ShardFlags): ManagerOptions {
  const { leaderElect, leaderElectionNamespace, logLevel, namespace = '', selector = '' } = flags;
  const { kubeconfig, context, metricsBindAddress, healthProbeBindAddress, uiBindAddress } = flags;
  const shard = createHash('sha256').update(`${namespace}\n${selector}`).digest('hex').slice(0, 10);
  const lease = { name: namespace || selector ? `${name}-${shard}` : name, namespace: leaderElectionNamespace };
  const { webhookBindAddress, webhookCertDir } = flags;
  const addresses = { metricsBindAddress, healthProbeBindAddress, uiBindAddress, webhookBindAddress, webhookCertDir };
  return { name, kubeconfig, context, ...addresses, log: logLevel, leaderElection: leaderElect && lease };
}

/** Runs a manager as the whole process: until SIGTERM or SIGINT, or until it loses its Lease, which rejects. */
export async function runUntilSignalled(manager: Manager): Promise<void> {
  let signalled = false;
  const stop = (signal: string): void => {
    if (signalled) process.exit(1);
    signalled = true;
    manager.log.info(`Stopping on ${signal}`);
    void manager.stop();
  };
  process.on('SIGTERM', stop).on('SIGINT', stop);
  collectDefaultMetrics({ register: manager.registry, eventLoopMonitoringPrecision: 200 });
  // Work that ignored its abort, or a stray timer, must not outlive the Lease. The caller first sets the exit code.
  const exitSoon = (): unknown => setTimeout(() => process.exit(), 100).unref();
  manager.stopped.then(exitSoon, exitSoon);
  await manager.start();
  if (!signalled) manager.log.info('Started');
  await manager.stopped;
}
