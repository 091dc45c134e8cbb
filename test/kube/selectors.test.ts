import { expect } from 'chai';
import { ApiError, ConfigMap } from '../../src/index.js';
import { selects } from '../../src/kube/selectors.js';
import { kindOf } from '../../src/types/kind.js';
import { parseLabelSelector } from '../../src/types/label-selector.js';
import { configMap } from '../runtime/support.js';
import { useCluster } from '../support/index.js';

describe('selectors', () => {
  const cluster = useCluster();

  it('agree with the API server', async () => {
    const namespace = await cluster.namespace();
    const labels = [{}, { a: '' }, { a: '1' }, { a: '2', 'x.example/b': 'y' }];
    const objects = await Promise.all(
      labels.map((each, n) => cluster.client.create(configMap(namespace, `n${n}`, {}, each))),
    );
    const byLabel = [
      'a',
      '!a',
      'a=',
      'a=1',
      'a == 2',
      'a!=1',
      'a in (1, 2)',
      'a notin (1),x.example/b',
      'a in (1,)',
      'a notin ()',
      'a>1',
      'a<2',
      'constructor',
    ];
    const byField = ['metadata.name=n1', 'metadata.name==n1', 'metadata.name!=n1,metadata.name!=n2'];
    const names = (list) => list.map(({ metadata }) => metadata.name);
    for (const selection of [
      ...byLabel.map((labelSelector) => ({ labelSelector })),
      ...byField.map((fieldSelector) => ({ fieldSelector })),
    ]) {
      const served = await cluster.client.list(ConfigMap, { namespace, ...selection });
      expect(names(objects.filter(selects(selection))), JSON.stringify(selection)).to.deep.equal(names(served));
    }
  });

  it('agree with it on a boolean that it leaves out when false', async () => {
    const [namespace, { client }] = [await cluster.namespace(), cluster];
    const labelSelector = `test=${namespace}`;
    const metadata = { name: namespace, labels: { test: namespace } };
    const node = await client.create({ apiVersion: 'v1', kind: 'Node', metadata });
    const Node = kindOf(node);
    for (const term of ['=false', '!=false', '=true', '=']) {
      const selection = { labelSelector, fieldSelector: `spec.unschedulable${term}` };
      expect(selects(selection)(node), term).to.equal((await client.list(Node, selection)).length === 1);
    }
    await client.delete(Node, node.metadata);
  });

  it('read the escapes in a field selector as the API server does', async () => {
    const { client } = cluster;
    const metadata = { name: 'a,b=c\\d' };
    const role = await client.create({ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata });
    const selection = { fieldSelector: 'metadata.name=a\\,b\\=c\\\\d,metadata.name!=other' };
    expect([selects(selection)(role), (await client.list(kindOf(role), selection)).length]).to.deep.equal([true, 1]);
    await client.delete(kindOf(role), metadata);
  });

  it('refuse what the API server refuses', async () => {
    const long = 'x'.repeat(64);
    const values = ['a notin (1 2)', 'a notin (-1)', 'a!=.', `a!=${long}`, 'a>x', 'a<', 'a>1.5'];
    for (const labelSelector of [...values, '!-a', '!a/b/c', '!/a', '!Example.com/a', `!${long}`]) {
      const refusal = await cluster.client
        .list(ConfigMap, { namespace: 'default', labelSelector })
        .catch((error) => error);
      expect(ApiError.is(refusal, 400), labelSelector).to.equal(true);
      expect(() => parseLabelSelector(labelSelector), labelSelector).to.throw('is not a requirement');
    }
  });

  it('name the part that is not a requirement', () => {
    expect(() => parseLabelSelector('a=1,b in 2')).to.throw(
      '"b in 2" in the label selector "a=1,b in 2" is not a requirement.',
    );
  });
});
