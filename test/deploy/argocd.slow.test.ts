import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDocuments } from '../../src/formats/documents.js';
import { packSet } from '../../src/slices/pack.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { useController } from '../olm/support/weir.js';
import { describeUnderBothCrds, eventually, root, run, usePrograms } from '../support/index.js';

const lua = {
  name: 'lua',
  programs: ['lua'],
  conda: ['lua'],
  otherwise: 'put it on PATH (apt install lua5.4; brew install lua)',
};

const file = join(root, 'deploy/argocd/slice-health.yaml');
const script = readDocuments(readFileSync(file), file)[0].value.data[
  'resource.customizations.health.eno.azure.io_ResourceSlice'
];

function toLua(value) {
  if (Array.isArray(value)) return `{${value.map(toLua)}}`;
  if (typeof value !== 'object') return JSON.stringify(value);
  return value ? `{${Object.entries(value).map(([key, field]) => `[${toLua(key)}]=${toLua(field)}`)}}` : 'nil';
}

describeUnderBothCrds("Argo CD's health check for slices", (cluster, crds) => {
  const programs = usePrograms(lua);
  const weir = useController(cluster);

  async function healthOf(slice) {
    const stdin = `obj = ${toLua(slice)}\nprint((function()\n${script}\nend)().status)`;
    const { stdout, stderr } = await run(programs.lua, ['-'], { stdin });
    return stdout.trim() || stderr;
  }

  it('follows a set from progressing to healthy, and judges each generation anew', async () => {
    const namespace = await cluster.namespace();
    const name = { namespace, name: 'web' };
    const yaml = await cluster.kubectl([
      'create',
      'deployment',
      'web',
      '--image=slow',
      '--dry-run=client',
      '-o',
      'json',
    ]);
    const apply = (objects) => cluster.client.apply(packSet(objects, name).head);
    const becomes = (health, when?) =>
      eventually(async () => {
        const head = await cluster.client.get(ResourceSlice, name);
        expect([when?.(head) ?? true, await healthOf(head)]).to.deep.equal([true, health]);
      });

    weir.stuck.add('slow');
    expect(await healthOf(await apply([JSON.parse(yaml)]))).to.equal('Progressing');
    await becomes('Progressing', ({ status }) => status?.resources?.[0].reconciled === true);
    weir.stuck.clear();
    await becomes('Healthy');

    const refused = {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'web' },
      spec: { ports: [{ port: 80800 }] },
    };
    expect(await healthOf(await apply([refused]))).to.equal('Progressing');
    if (crds === 'upstream') return;
    await becomes('Degraded');
    await cluster.client.patch(ResourceSlice, name, { metadata: { annotations: { 'weir.dev/paused': 'true' } } });
    await becomes('Suspended');
  });

  it('leaves the verdict on a part to its head', async () => {
    const data = { text: 'x'.repeat(600_000) };
    const objects = ['a', 'b'].map((name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data }));
    const { parts } = packSet(objects, { name: 'big' });
    expect(await healthOf(parts[0])).to.equal('Healthy');
  });
});
