import { randomUUID } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { z } from 'zod';
import type { Client } from '../kube/client.js';
import { rbacObjects } from '../runtime/install/rbac.js';
import { crdsWithConversion, webhookConfigurations, type WebhookEndpoint } from '../runtime/install/webhooks.js';
import type { Manager, ManagerOptions } from '../runtime/manager.js';
import { wire, type ControllerProgram } from '../runtime/program.js';
import { ProgramFlags } from '../runtime/program-flags.js';
import { CustomResourceDefinition } from '../types/builtin.js';
import { namespacesIn } from '../types/namespace-list.js';
import { messageOf } from '../types/errors.js';
import { kindOf } from '../types/kind.js';
import type { KubeObject, Unstructured } from '../types/object.js';
import { eventually } from './eventually.js';
import { freePort } from './loopback.js';

export interface RunOptions<Flags extends z.ZodObject> extends ManagerOptions {
  /** The program's own, by their fields' names. */
  flags?: z.input<Flags>;
}

/** What running a program needs of a control plane. */
interface Plane {
  readonly client: Client;
  readonly folder: string;
  /** Good for 127.0.0.1, and followed by its issuer's. */
  readonly tls: { cert: string; key: string };
  installCrds(crds: readonly KubeObject[]): Promise<void>;
  kubeconfigFor(namespace: string, account: string): Promise<string>;
  onStop(stop: () => Promise<void>): void;
}

/** Installs a program as its printed manifests would, but with its webhooks on loopback, and starts it in this process. */
export async function runProgram<Flags extends z.ZodObject>(
  plane: Plane,
  program: ControllerProgram<Flags>,
  { flags, ...options }: RunOptions<Flags>,
): Promise<Manager> {
  const { client, tls } = plane;
  const { name, kinds = [] } = program;
  const unknown = Object.keys(flags ?? {}).find((flag) => !program.flags?.shape[flag]);
  if (unknown) throw new Error(`${name} has no flag ${unknown}.`);
  const ownFlags = new ProgramFlags(program.flags).read({ ...flags });
  for (const each of [name, ...namespacesIn(options.namespace)])
    if (each)
      await client.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: each } }, { fieldManager: name });
  await client.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace: name } });
  const webhookCertDir = await mkdtemp(join(plane.folder, 'webhooks-'));
  await writeFile(join(webhookCertDir, 'tls.crt'), tls.cert);
  await writeFile(join(webhookCertDir, 'tls.key'), tls.key);
  const webhookBindAddress = `127.0.0.1:${await freePort()}`;
  const kubeconfig = await plane.kubeconfigFor(name, name);
  const defaults = { kubeconfig, log: 'warn', webhookCertDir, webhookBindAddress } as const;
  const manager = await wire(program, ownFlags, { ...defaults, ...options });

  const caBundle = Buffer.from(tls.cert).toString('base64');
  const clientConfig = (path: string): object => ({ url: `https://${webhookBindAddress}${path}`, caBundle });
  const endpoint: WebhookEndpoint = { name, namespace: name, usesCertManager: false, clientConfig };
  const configurations = webhookConfigurations(manager, kinds, endpoint);
  plane.onStop(async () => {
    await manager.stop();
    // The API server may be down, in a test of that.
    for (const each of configurations) await client.delete(kindOf(each), each.metadata).catch(() => undefined);
  });

  for (const object of rbacObjects(name, name, manager)) await client.apply(object);
  const crds = crdsWithConversion(kinds, endpoint);
  // Printed manifests may have been applied, and their Service cannot stand beside a URL.
  for (const each of configurations) await client.delete(kindOf(each), each.metadata);
  for (const { metadata } of crds) {
    const stored = await client.get(CustomResourceDefinition, metadata);
    if (stored?.spec.conversion?.webhook)
      await client.patch(CustomResourceDefinition, metadata, { spec: { conversion: null } });
  }
  await plane.installCrds(crds);
  await manager.start();
  for (const configuration of configurations) await bringIntoForce(client, configuration, endpoint);
  return manager;
}

/** The API server does not say when it has loaded a configuration. So each gets one more webhook, which only a probe meets. */
async function bringIntoForce(
  client: Client,
  configuration: Unstructured & { webhooks: object[] },
  endpoint: WebhookEndpoint,
): Promise<void> {
  const labels = { 'weir.dev/probe': randomUUID() };
  const probe = {
    name: 'probe.weir.dev',
    clientConfig: endpoint.clientConfig('/probe'),
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    objectSelector: { matchLabels: labels },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
  };
  await client.apply({ ...configuration, webhooks: [probe, ...configuration.webhooks] });
  const metadata = { namespace: endpoint.namespace, name: 'probe', labels };
  await eventually(async () => {
    const outcome = await client
      .create({ apiVersion: 'v1', kind: 'ConfigMap', metadata }, { dryRun: true })
      .then(() => '', messageOf);
    if (!outcome.includes(probe.name))
      throw new Error(`${configuration.kind} ${endpoint.name} is not in force. ${outcome}`);
  });
}
