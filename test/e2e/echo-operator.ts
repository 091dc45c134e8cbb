// The operator that the suite installs. It copies each Echo's text into a ConfigMap, and its webhook refuses shouting.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { ConfigMap, defineKind, runController, z, type Manager } from 'kube-weir';

const Echo = defineKind({
  group: 'echo.example.com',
  version: 'v1',
  kind: 'Echo',
  plural: 'echoes',
  spec: z.object({ text: z.string() }),
  status: z.object({ pod: z.string() }),
});

function setup(manager: Manager) {
  const { client } = manager;
  manager
    .controller('echoes')
    .for(Echo)
    .owns(ConfigMap)
    .reconcile(async (echo, { signal }) => {
      const copy = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: echo.metadata.name }, data: echo.spec };
      await client.apply(copy, { owner: echo, signal });
      const status = { pod: process.env.HOSTNAME };
      await client.patch(Echo, echo.metadata, { status }, { subresource: 'status', signal });
    });
}

/** It reads its certificate once, as many operators do, so a renewal has to restart it. */
function serveWebhook() {
  const read = (name) => readFileSync(`/tmp/k8s-webhook-server/serving-certs/${name}`);
  createServer({ cert: read('tls.crt'), key: read('tls.key') }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = await json(incoming);
    const allowed = !request.object.spec.text.endsWith('!');
    const response = { uid: request.uid, allowed, status: { message: 'no shouting' } };
    // A connection that is kept would go on reaching this pod after the Service has dropped it, until it is reset.
    outgoing
      .writeHead(200, { 'content-type': 'application/json', connection: 'close' })
      .end(JSON.stringify({ apiVersion, kind, response }));
  })
    .listen(9443)
    .unref();
}

if (process.argv.includes('run')) serveWebhook();
await runController({ name: 'echo', kinds: [Echo], setup });
