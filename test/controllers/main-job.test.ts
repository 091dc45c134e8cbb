import { expect } from 'chai';
import { join } from 'node:path';
import { eventually, root, runWeir, startWeir, useCluster, type Started } from '../support/index.js';

// The one pass of the whole controller that `npm test` makes. It uses only the command line and kubectl.
describe('weir run', () => {
  const cluster = useCluster('weir');
  let weir: Started;
  let namespace: string;

  before(() => {
    cluster.plane.rollOutDeployments();
    weir = startWeir(['run', '--kubeconfig', cluster.kubeconfig]);
  });
  beforeEach(async () => (namespace = await cluster.namespace()));
  after(async () => {
    const { code, output } = await weir.stop();
    expect(code, output).to.equal(0);
  });

  const kubectl = (args, stdin?) => cluster.kubectl(['--namespace', namespace, ...args], stdin);
  const get = async (name) => JSON.parse(await kubectl(['get', name, '-o', 'json']));
  const apply = (content) => kubectl(['apply', '--server-side', '-f', '-'], content);
  async function printed(args, stdin?) {
    const { code, stdout, stderr } = await runWeir([...args, '--namespace', namespace], { stdin });
    expect(code, stderr).to.equal(0);
    return stdout;
  }

  it('takes a Subscription to a running operator', async () => {
    await apply(await printed(['catalog', join(root, 'examples/greeter-operator'), '--name', 'examples']));
    await apply({
      apiVersion: 'operators.coreos.com/v1alpha1',
      kind: 'Subscription',
      metadata: { name: 'greeter' },
      spec: { name: 'greeter-operator', source: 'examples', sourceNamespace: namespace },
    });

    await eventually(async () => {
      const { status } = await get('subscription/greeter');
      expect(status).to.include({ state: 'AtLatestKnown', installedCSV: 'greeter-operator.v0.2.0' });
      expect((await get('csv/greeter-operator.v0.2.0')).status.phase).to.equal('Succeeded');
      expect((await get(`installplan/${status.installPlanRef.name}`)).status.phase).to.equal('Complete');
    });
    const { status } = await get('deployment/greeter-operator');
    expect(status.availableReplicas).to.equal(1);
    expect(await kubectl(['get', 'greetings', '-o', 'name']), 'its CRD is served').to.equal('');
  });

  it('applies a set, repairs it, prunes it and deletes it', async () => {
    const put = async (values) => {
      const items = Object.entries(values).map(([name, value]) => ({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name },
        data: { value },
      }));
      await apply(
        await printed(['slice', '-', '--name', 'app'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items })),
      );
    };
    const holds = (values) =>
      eventually(async () => {
        const { items } = await get('configmaps');
        expect(Object.fromEntries(items.map(({ metadata, data }) => [metadata.name, data.value]))).to.eql(values);
      });

    await put({ a: 'one', b: 'two' });
    await kubectl(['wait', '--for=condition=Ready', 'resourceslices.eno.azure.io/app']);
    await holds({ a: 'one', b: 'two' });

    await kubectl(['patch', 'configmap', 'a', '-p', '{"data":{"value":"edited"}}']);
    await kubectl(['delete', 'configmap', 'b', '--wait=false']);
    await holds({ a: 'one', b: 'two' });

    await put({ a: 'three' });
    await holds({ a: 'three' });

    await kubectl(['delete', 'resourceslices.eno.azure.io/app', '--timeout=30s']);
    await holds({});
  });
});
