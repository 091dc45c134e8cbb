import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { z } from 'zod';
import { messageOf } from '../types/errors.js';
import { checked, entrySchemas, fileSchema, type ClusterEntry, type UserEntry } from './kubeconfig-schema.js';

export interface KubeconfigOptions {
  /** A file. Without it: the files in `KUBECONFIG`, else `~/.kube/config`, else the pod's service account. */
  kubeconfig?: string | undefined;
  /** Defaults to the file's current context. */
  context?: string | undefined;
}

type KubeconfigFile = z.infer<typeof fileSchema> & { path: string };

/** The one cluster and user that a context selects, in the kubeconfig's own spelling and with absolute paths. */
export interface Target {
  readonly cluster: ClusterEntry & { server: string };
  readonly user: UserEntry;
  readonly namespace: string;
}

const serviceAccount = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Finds and merges kubeconfigs as kubectl does: of two entries with one name, the first wins. */
export async function findTarget({ kubeconfig, context }: KubeconfigOptions, env = process.env): Promise<Target> {
  const candidates = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const paths = kubeconfig ? [kubeconfig] : candidates.filter((path) => existsSync(path));
  if (paths.length > 0) return select(await Promise.all(paths.map(read)), context);
  if (env.KUBERNETES_SERVICE_HOST && !context)
    return inCluster(env.KUBERNETES_SERVICE_HOST, env.KUBERNETES_SERVICE_PORT);
  throw new Error(`No kubeconfig at ${candidates.join(' or ')}, and this is not a pod. Name one with --kubeconfig.`);
}

async function read(path: string): Promise<KubeconfigFile> {
  const { readDocuments } = await import('../formats/documents.js');
  try {
    const [first] = readDocuments(await readFile(path), path);
    return { ...checked(fileSchema, first?.value, path), path };
  } catch (cause) {
    const why = messageOf(cause);
    throw new Error(`Cannot read the kubeconfig ${why.startsWith(path) ? why : `${path}: ${why}`}`, { cause });
  }
}

function select(files: KubeconfigFile[], wanted: string | undefined): Target {
  const where = files.map(({ path }) => path).join(', ');
  const find = <Entry>(
    what: keyof typeof entrySchemas,
    schema: z.ZodType<Entry>,
    name: string | null | undefined,
    required = true,
  ): [entry: Entry, folder: string] => {
    const entries = files.flatMap(({ path, ...file }) => (file[`${what}s`] ?? []).map((entry) => ({ entry, path })));
    const { entry, path = '' } = entries.find(({ entry }) => entry.name === name) ?? {};
    if (entry || !required) return [checked(schema, entry?.[what], `The ${what} "${name}" in ${path}`), dirname(path)];
    const known = [...new Set(entries.map(({ entry }) => entry.name))].join(', ') || 'none';
    throw new Error(
      `The kubeconfig ${where} has no ${name ? `${what} "${name}"` : `current ${what}`}. It has: ${known}.`,
    );
  };

  const name = wanted || files.map((file) => file['current-context']).find(Boolean);
  const [context] = find('context', entrySchemas.context, name);
  const [cluster, folder] = find('cluster', entrySchemas.cluster, context.cluster);
  if (!cluster.server) throw new Error(`The cluster "${context.cluster}" in ${where} has no server.`);
  const server = cluster.server.includes('://') ? cluster.server : `http://${cluster.server}`;
  const protocol = URL.parse(server)?.protocol;
  if (protocol !== 'https:' && protocol !== 'http:') throw new Error(`The server "${cluster.server}" is not a URL.`);

  const user = withAbsolutePaths(
    ...find('user', entrySchemas.user, context.user, protocol === 'https:' && !!context.user),
  );
  const namespace = context.namespace || 'default';
  if (protocol === 'http:') {
    // As in client-go, no credential is sent in the clear. Whom to impersonate is no credential.
    const impersonation = Object.entries(user).filter(([field]) => /^as(-|$)/.test(field));
    return {
      cluster: { server, 'proxy-url': cluster['proxy-url'] },
      user: Object.fromEntries(impersonation),
      namespace,
    };
  }
  const authority = absolute(folder, cluster['certificate-authority']);
  return { cluster: { ...cluster, server, 'certificate-authority': authority }, user, namespace };
}

const absolute = (folder: string, path?: string | null): string | undefined =>
  path ? resolve(folder, path) : undefined;

function withAbsolutePaths({ exec, 'token-file': tokenFile, ...user }: UserEntry, folder: string): UserEntry {
  return {
    ...user,
    'client-certificate': absolute(folder, user['client-certificate']),
    'client-key': absolute(folder, user['client-key']),
    tokenFile: absolute(folder, user.tokenFile || tokenFile),
    exec: exec?.command.includes('/') ? { ...exec, command: resolve(folder, exec.command) } : exec,
  };
}

async function inCluster(host: string, port = '443'): Promise<Target> {
  return {
    cluster: {
      server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
      'certificate-authority': join(serviceAccount, 'ca.crt'),
    },
    user: { tokenFile: join(serviceAccount, 'token') },
    namespace: (await readFile(join(serviceAccount, 'namespace'), 'utf8')).trim(),
  };
}
