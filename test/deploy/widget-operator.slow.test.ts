import { expect } from 'chai';
import { join } from 'node:path';
import { Deployment } from '../../src/types/builtin.js';
import { eventually, fromSource, root, start, useCluster } from '../support/index.js';

const example = join(root, 'examples/widget-operator');

describe("the example operator's deploy/", () => {
  const cluster = useCluster();
  let operator;
  after(() => operator?.stop('SIGKILL'));

  it('grants all that the operator needs, and little else', async function () {
    this.timeout(180_000);
    const name = 'widget-operator';
    await cluster.kubectl(['apply', '--server-side', '--warnings-as-errors', '-k', join(example, 'deploy')]);
    const relay = await cluster.plane.relay({ token: await cluster.plane.tokenFor(name, name), namespace: name });
    const args = [...fromSource('examples/widget-operator/src/main.ts'), '--leader-elect'];
    operator = start(process.execPath, args, { env: { KUBECONFIG: relay.kubeconfig } });
    await operator.waitFor(/Leading/);

    cluster.plane.rollOutDeployments();
    await cluster.kubectl(['apply', '-f', join(example, 'widget.yaml')]);
    await cluster.kubectl(['wait', '--for=condition=Ready', 'widget/blue']);
    const blue = { namespace: 'default', name: 'blue' };
    await cluster.client.delete(Deployment, blue);
    await eventually(async () => expect((await cluster.client.get(Deployment, blue))?.spec.replicas).to.equal(2));

    expect((await operator.stop()).code).to.equal(0);
    expect(relay.requests.filter(({ status }) => status === 403)).to.deep.equal([]);
    const secrets = cluster.kubectl(['--kubeconfig', relay.kubeconfig, 'get', 'secrets']);
    expect(await secrets.catch(String)).to.include('Forbidden');
  });
});
