import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import PQueue from 'p-queue';
import type { KubeObject } from '../src/index.js';

/** As many as Weir keeps in flight for all of its sets together. */
const concurrency = 48;

/** The limit for any client: one server-side apply for each ConfigMap, with no slice, status, watch or parsing. */
export async function applyInBareLoop(kubeconfig: string, maps: KubeObject[]): Promise<void> {
  const { clusters, users } = JSON.parse(await readFile(kubeconfig, 'utf8'));
  const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
  const agent = new Agent({ keepAlive: true, ca: Buffer.from(ca, 'base64') });
  const headers = { Authorization: `Bearer ${users[0].user.token}`, 'Content-Type': 'application/apply-patch+yaml' };
  const apply = async (map: KubeObject): Promise<void> => {
    const url = `${server}/api/v1/namespaces/${map.metadata.namespace}/configmaps/${map.metadata.name}?fieldManager=bare`;
    const sent = request(url, { agent, headers, method: 'PATCH' }).end(JSON.stringify(map));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    const answer = await text(response);
    if (response.statusCode !== 201) throw new Error(answer);
  };
  await new PQueue({ concurrency }).addAll(maps.map((map) => () => apply(map))).finally(() => agent.destroy());
}
