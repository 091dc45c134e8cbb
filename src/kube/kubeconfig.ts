import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { messageOf } from '../types/errors.js';

export interface KubeconfigOptions {
  /** A file. Without it: the files in `KUBECONFIG`, else `~/.kube/config`, else the pod's service account. */
  kubeconfig?: string | undefined;
  /** Defaults to the file's current context. */
  context?: string | undefined;
}

interface ClusterEntry {
  server?: string;
  'certificate-authority'?: string;
  'proxy-url'?: string;
}

interface UserEntry {
  'client-certificate'?: string;
  'client-key'?: string;
  tokenFile?: string;
  'token-file'?: string;
  token?: string;
  as?: string;
  'as-groups'?: string[];
  exec?: { apiVersion?: string; command?: string; env?: { name: string; value: string }[] | null };
}

interface KubeconfigFile {
  path: string;
  'current-context'?: string;
  contexts?: { name: string; context?: { cluster?: string; user?: string; namespace?: string } }[] | null;
  clusters?: { name: string; cluster?: ClusterEntry }[] | null;
  users?: { name: string; user?: UserEntry }[] | null;
}

/** The one cluster and user that a context selects, in the kubeconfig's own spelling and with absolute paths. */
export interface Target {
  readonly cluster: ClusterEntry & { server: string };
  readonly user: UserEntry;
  readonly namespace: string;
}

const serviceAccount = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Finds and merges kubeconfigs as kubectl does. client-node refuses files that repeat a name; in kubectl the first wins. */
export async function findTarget({ kubeconfig, context }: KubeconfigOptions, env = process.env): Promise<Target> {
  const candidates = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const paths = kubeconfig ? [kubeconfig] : candidates.filter((path) => existsSync(path));
  if (paths.length > 0) return select(await Promise.all(paths.map(read)), context);
  if (env.KUBERNETES_SERVICE_HOST && !context)
    return inCluster(env.KUBERNETES_SERVICE_HOST, env.KUBERNETES_SERVICE_PORT);
  throw new Error(`No kubeconfig at ${candidates.join(' or ')}, and this is not a pod. Name one with --kubeconfig.`);
}

async function read(path: string): Promise<KubeconfigFile> {
  const { load } = await import('js-yaml');
  try {
    return { ...(load(await readFile(path, 'utf8')) as object | undefined), path };
  } catch (cause) {
    // The rest of a YAML error quotes the file, keys and tokens included.
    // eslint-disable-next-line preserve-caught-error
    throw new Error(`Cannot read the kubeconfig ${path}: ${messageOf(cause).split('\n')[0]}`);
  }
}

function select(files: KubeconfigFile[], wanted: string | undefined): Target {
  const where = files.map(({ path }) => path).join(', ');
  const find = <Entry extends { name: string }>(
    what: string,
    name: string | undefined,
    list: (file: KubeconfigFile) => Entry[] | null | undefined,
  ): Entry & { folder: string } => {
    const entries = files.flatMap((file) =>
      (list(file) ?? []).map((entry) => ({ ...entry, folder: dirname(file.path) })),
    );
    const found = entries.find((entry) => entry.name === name);
    if (found) return found;
    const known = [...new Set(entries.map((entry) => entry.name))].join(', ') || 'none';
    throw new Error(
      `The kubeconfig ${where} has no ${name ? `${what} "${name}"` : `current ${what}`}. It has: ${known}.`,
    );
  };

  const name = wanted ?? files.map((file) => file['current-context']).find(Boolean);
  const { context = {} } = find('context', name, (file) => file.contexts);
  const { cluster = {}, folder } = find('cluster', context.cluster, (file) => file.clusters);
  if (!cluster.server) throw new Error(`The cluster "${context.cluster}" in ${where} has no server.`);
  const account = context.user ? find('user', context.user, (file) => file.users) : { user: {}, folder };
  return {
    cluster: {
      ...cluster,
      server: cluster.server,
      'certificate-authority': at(folder, cluster['certificate-authority']),
    },
    user: anchored(account.user ?? {}, account.folder),
    namespace: context.namespace ?? 'default',
  };
}

const at = (folder: string, path: string | undefined): string | undefined => path && resolve(folder, path);

function anchored({ exec, 'token-file': tokenFile, ...user }: UserEntry, folder: string): UserEntry {
  return {
    ...user,
    'client-certificate': at(folder, user['client-certificate']),
    'client-key': at(folder, user['client-key']),
    tokenFile: at(folder, user.tokenFile ?? tokenFile),
    exec: exec?.command?.includes('/') ? { ...exec, command: at(folder, exec.command) } : exec,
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
