import { expect } from 'chai';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { issueCertificate } from '../../src/olm/issue-certificate.js';
import { fromSource, run, runWeir, start, temporaryFolder, useCluster } from '../support/index.js';
import { configMap } from './support.js';

describe('a program', function () {
  this.timeout(180_000);
  const cluster = useCluster();
  const main = fromSource('test/runtime/fixtures/program.ts');
  const program = (line, env = {}) => run(process.execPath, [...main, ...line.split(' ')], { env });
  async function printed(line, env = { WITH_BOX: 'yes' }) {
    const { code, stdout, stderr } = await program(line, env);
    expect([code, stderr]).to.deep.equal([0, '']);
    expect(stdout).not.to.include('task {');
    return loadAll(stdout);
  }

  it('gets its own flags, runs its tasks, and watches each namespace of a list', async () => {
    const [a, b, c] = [await cluster.namespace(), await cluster.namespace(), await cluster.namespace()];
    for (const namespace of [c, a, b]) await cluster.client.create(configMap(namespace, 'one'));
    const flags = ['--token=007', '--max-age', '5', '--dry-run', '--zone=a', '--zone=b', `--namespace=${a},${b}`];
    const running = start(process.execPath, [...main, ...flags], { env: { KUBECONFIG: cluster.kubeconfig } });
    for (const namespace of [a, b]) await running.waitFor(new RegExp(`reconciled ${namespace}/one`));
    const { code, stdout } = await running.stop();
    expect(stdout)
      .to.include('task {"token":"007","maxAge":5,"dryRun":true,"zone":["a","b"]}')
      .and.not.include(`${c}/`);
    expect(code).to.equal(0);
  });

  it('names a flag that is missing or wrong, and lists its own in the help', async () => {
    const faults = {
      run: 'boxes: --token must be given.',
      deployment: 'boxes: --token must be given.',
      '--token=a --max-age=soon': '--max-age: Invalid input: expected number',
      '--token=a --zone=c': '--zone: Invalid option',
      '--token=a --namespace=a,B': '"B" is not the name of a namespace',
      '--token=a --namespace=,': 'It names no namespace',
      'rbac -- --tokne=a': "unknown option '--tokne=a'",
      'bundle --version=v1 -- --token=a': '"v1" is not a version for a bundle',
      'bundle --replaces=0.2.0 -- --token=a': '0.1.0 cannot replace 0.2.0',
      'bundle -- --token=a --namespace=a': 'A bundle cannot have --namespace',
      'rbac --namespace=a,b': 'write -- --namespace=a,b',
      'deployment --token=a': 'flags for the program itself go after --',
      'webhooks --ca-bundle=package.json': 'holds no PEM certificate',
    };
    for (const [line, fault] of Object.entries(faults)) {
      const { code, stdout, stderr } = await program(line);
      expect([code, stdout], line).to.deep.equal([1, '']);
      expect(stderr).to.include(fault);
    }
    expect((await program('run --help')).stdout).to.match(/--token <value> +Who we are \(required\)/);
  });

  it('prints manifests that the server accepts and that fit together', async () => {
    const { authority, key } = await issueCertificate(['a.example'], Date.now() + 3_600_000);
    const file = join(temporaryFolder(), 'ca.pem');
    writeFileSync(file, `\ufeff${key}${authority}`);
    const lines = ['deployment -- --token=$(A)', 'rbac', `crd --ca-bundle=${file}`, `webhooks --ca-bundle=${file}`];
    const objects = (await Promise.all(lines.map((line) => printed(line)))).flat();
    await cluster.kubectl(['apply', '--server-side', '--warnings-as-errors', '-f-'], objects);

    const the = (kind) => objects.find((object) => object.kind === kind);
    const { metadata, spec } = the('Deployment').spec.template;
    expect(the('Service').spec.selector).to.deep.equal(metadata.labels);
    expect([spec.containers[0].args.at(-1), spec.volumes[0].secret.secretName]).to.deep.equal([
      '--token=$$(A)',
      'boxes-webhook',
    ]);
    const { service, caBundle } = the('CustomResourceDefinition').spec.conversion.webhook.clientConfig;
    expect(service).to.deep.equal({ ...the('Service').metadata, path: '/convert' });
    expect(atob(caBundle).trim()).to.equal(authority.trim());
    expect(the('ValidatingWebhookConfiguration').webhooks[0].rules[0].operations).to.deep.equal([
      'CREATE',
      'UPDATE',
      'DELETE',
    ]);
  });

  it('leaves the certificate to cert-manager by default, and prints no webhooks if it has none', async () => {
    const objects = [...(await printed('webhooks -n ops')), ...(await printed('crds -n ops'))];
    const injected = objects.filter(
      ({ metadata }) => metadata.annotations?.['cert-manager.io/inject-ca-from'] === 'ops/boxes-webhook',
    );
    expect(injected.map(({ kind }) => kind)).to.deep.equal([
      'MutatingWebhookConfiguration',
      'ValidatingWebhookConfiguration',
      'CustomResourceDefinition',
    ]);
    expect(objects.find(({ kind }) => kind === 'Certificate').spec).to.deep.include({
      secretName: 'boxes-webhook',
      dnsNames: ['boxes-webhook.ops.svc'],
    });
    expect(await printed('webhooks', {})).to.deep.equal([]);
  });

  it('writes a bundle whose rights, webhooks and install modes follow from the wiring', async () => {
    const bundle = async (env, flags = '') => {
      const folder = temporaryFolder();
      await printed(`bundle --output-dir=${folder} --version=1.1.0 --replaces=1.0.0 -- --token=a${flags}`, env);
      const files = readdirSync(join(folder, 'manifests'));
      const [{ spec }] = loadAll(readFileSync(join(folder, 'manifests/boxes.clusterserviceversion.yaml'), 'utf8'));
      return {
        folder,
        files,
        spec,
        modes: spec.installModes.flatMap(({ type, supported }) => (supported ? type : [])),
      };
    };
    const [plain, converting] = [await bundle({}, ' --hook-pods'), await bundle({ WITH_BOX: 'yes' })];
    expect([plain.modes.length, converting.modes]).to.deep.equal([4, ['AllNamespaces']]);
    expect(converting.files).to.include('boxes.hooks.example.yaml');
    expect(converting.spec.webhookdefinitions.map(({ type }) => type[0]).join('')).to.equal('MVC');
    expect(plain.spec.replaces).to.equal('boxes.v1.0.0');
    expect(plain.spec.webhookdefinitions[0].objectSelector.matchExpressions).to.deep.equal([
      { key: 'app.kubernetes.io/name', operator: 'NotIn', values: ['boxes'] },
    ]);

    const args = ['render', plain.folder, '--namespace=ops', '--target-namespace=a', '--target-namespace=b', '-ojson'];
    const { items } = JSON.parse((await runWeir(args)).stdout);
    const granted = (kind, namespace) =>
      items
        .filter((each) => each.kind === kind && each.metadata.namespace === namespace)
        .flatMap(({ rules }) => rules.flatMap(({ resources }) => resources));
    expect(granted('ClusterRole', undefined)).to.deep.equal(['nodes']);
    expect(granted('Role', 'b')).to.include('configmaps').and.not.include('nodes');
  });

  it('prints a catalog, with two versions and both webhooks, that the demo installs', async () => {
    const { stdout: stdin } = await run(process.execPath, [
      ...fromSource('examples/cronjob-operator/main.ts'),
      'bundle',
    ]);
    const { code, output } = await runWeir(['demo', '--catalog', '-', '--exit'], { stdin });
    expect([code, output.trim().split('\n').at(-1)], output).to.deep.equal([0, 'AtLatestKnown']);
  });
});
