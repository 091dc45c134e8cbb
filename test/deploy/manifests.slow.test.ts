import { expect } from 'chai';
import { join } from 'node:path';
import { readDocuments } from '../../src/formats/documents.js';
import { ConfigMap, CustomResourceDefinition, Deployment, Service } from '../../src/types/builtin.js';
import { servedKinds } from '../../src/types/served.js';
import { crdsOf, describeWithData, root, run, runWeir, useCluster } from '../support/index.js';

const weir = { namespace: 'weir-system', name: 'weir' };
const applyArgs = (folder) => ['apply', '--server-side', '-k', join(root, folder)];

/** With this flag a warning, such as Pod Security's, is a failure. */
const strictly = '--warnings-as-errors';

describe('deploy/', () => {
  const cluster = useCluster();
  beforeEach(() => cluster.reset());

  const crdNames = async () => (await cluster.client.list(CustomResourceDefinition)).map(({ spec }) => spec.names.kind);
  const podOf = async (name) => (await cluster.client.get(Deployment, name)).spec.template;

  /** The server admits the pod under the namespace's Pod Security level, and the command knows each of its flags. */
  async function expectRunnable({ metadata, spec }) {
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, ...weir }, spec };
    await cluster.client.create(pod, { dryRun: true });
    const [command, ...flags] = spec.containers[0].args;
    const { stdout } = await runWeir([command, '--help']);
    for (const flag of flags) expect(stdout).to.include(`${flag.split('=')[0]} `);
  }

  it('applies to a bare API server, twice, with a pod that passes the restricted level', async () => {
    await cluster.kubectl([...applyArgs('deploy'), strictly]);
    await cluster.kubectl([...applyArgs('deploy'), strictly]);
    expect(await crdNames()).to.have.members(servedKinds.map(({ kind }) => kind));

    const pod = await podOf(weir);
    await expectRunnable(pod);
    const careless = cluster.kubectl(['run', 'careless', '-n', weir.namespace, '--image=none']);
    expect(await careless.catch(String)).to.include('violates PodSecurity "restricted');

    const { spec } = await cluster.client.get(Service, { ...weir, name: 'weir-metrics' });
    expect(spec.selector).to.deep.equal(pod.metadata.labels);
  });

  it('gives rights to its own account alone', async () => {
    const rendered = readDocuments(await cluster.kubectl(['kustomize', join(root, 'deploy')]), 'deploy');
    const objects = rendered.map(({ value }) => value);
    expect(objects.flatMap(({ subjects = [] }) => subjects)).to.deep.equal([{ kind: 'ServiceAccount', ...weir }]);
    expect(JSON.stringify(objects)).not.to.include('aggregate-to');
  });

  it("adds OperatorHub's catalog and OperatorGroup", async () => {
    await cluster.plane.installCrds(servedKinds);
    await cluster.kubectl([...applyArgs('deploy/operatorhub'), strictly]);
    const names = '{range .items[*]}{.metadata.namespace}/{.metadata.name} {end}';
    expect(await cluster.kubectl(['get', 'catalogsources,operatorgroups', '-A', '-o', `jsonpath=${names}`])).to.equal(
      'olm/operatorhubio-catalog operators/global-operators ',
    );
  });

  it("installs the agent with the slices' CRD alone", async () => {
    await cluster.kubectl([...applyArgs('deploy/agent'), strictly]);
    expect(await crdNames()).to.deep.equal(['ResourceSlice']);
    await expectRunnable(await podOf(weir));
  });

  it('takes an extension through an overlay, as a file that the pod has mounted', async () => {
    await cluster.kubectl([...applyArgs('examples/change-freeze'), strictly]);
    const pod = await podOf(weir);
    await expectRunnable(pod);
    const {
      containers: [{ args, volumeMounts }],
      volumes,
    } = pod.spec;
    expect([args[0], args.at(-1)]).to.deep.equal(['run', `--extend=${volumeMounts[0].mountPath}/change-freeze.ts`]);
    const { data } = await cluster.client.get(ConfigMap, { ...weir, name: volumes[0].configMap.name });
    expect(data['change-freeze.ts']).to.include('export default');
  });

  describeWithData('beside the upstream CRDs', () => {
    const files = () => crdsOf('upstream').flatMap((path) => ['-f', path]);
    const generations = async () =>
      (await cluster.client.list(CustomResourceDefinition)).map(({ metadata }) => metadata.generation);

    // The server tells owners apart by name alone, and `kubectl apply` has the same name for everyone.
    const ways = [
      { made: ['create'], flags: [] },
      { made: ['apply', '--server-side'], flags: ['--field-manager=weir-install'] },
    ];
    for (const { made, flags } of ways) {
      it(`fails rather than overwrite those that \`kubectl ${made.join(' ')}\` made`, async () => {
        await cluster.kubectl([...made, ...files()]);
        const { kubectlPath, env } = cluster.plane;
        const { code, stderr } = await run(kubectlPath, [...applyArgs('deploy'), ...flags], { env });
        expect(code).to.equal(1);
        expect(stderr.match(/Apply failed with \d+ conflict/g)).to.have.length(6);

        await cluster.kubectl([...applyArgs('deploy/controller'), ...flags, strictly]);
        expect(await generations()).to.deep.equal(servedKinds.map(() => 1));
      });
    }
  });
});
