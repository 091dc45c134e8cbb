import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ControlPlane } from '../../testing/control-plane.js';
import { quoted } from '../shell-word.js';

interface Kubeconfig {
  clusters: object[];
  users: object[];
}

/**
 * Writes a kubeconfig with a context for each control plane, the first being current, and a folder with `kubectl` and
 * `weir`. Returns the line that gives them to a shell. All of it goes when the first control plane does.
 */
export async function prepareTerminal(planes: ReadonlyMap<string, ControlPlane>, namespace: string): Promise<string> {
  const [current, { folder, kubectlPath, env }] = [...planes][0]!;
  const config = { clusters: [] as object[], users: [] as object[], contexts: [] as object[] };
  for (const [name, plane] of planes) {
    const { clusters, users } = JSON.parse(await readFile(plane.kubeconfig, 'utf8')) as Kubeconfig;
    config.clusters.push({ ...clusters[0], name });
    config.users.push({ ...users[0], name });
    config.contexts.push({ name, context: { cluster: name, user: name, namespace } });
  }
  const kubeconfig = join(folder, 'config');
  const content = { apiVersion: 'v1', kind: 'Config', 'current-context': current, ...config };
  await writeFile(kubeconfig, JSON.stringify(content, undefined, 2), { mode: 0o600 });

  // Each names the demo's kubeconfig itself, so that no later change to the shell's can aim it at a real cluster.
  const variables = Object.entries({ ...env, KUBECONFIG: kubeconfig }).map(
    ([name, value]) => `${name}=${quoted(value)}`,
  );
  const bin = join(folder, 'bin');
  const programs = { kubectl: [kubectlPath], weir: [process.execPath, ...process.execArgv, process.argv[1]!] };
  await mkdir(bin);
  for (const [name, words] of Object.entries(programs)) {
    const script = `#!/bin/sh\nexport ${variables.join(' ')}\nexec ${words.map(quoted).join(' ')} "$@"\n`;
    await writeFile(join(bin, name), script, { mode: 0o755 });
  }
  return `export KUBECONFIG=${quoted(kubeconfig)} PATH=${quoted(bin)}:"$PATH"`;
}
