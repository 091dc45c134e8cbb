import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Broker } from '../../src/testing/broker.js';
import { Deployment, Secret } from '../../src/types/builtin.js';
import { secretVolume } from '../cloudevents/support/secret-volume.js';
import { useCertificate } from '../olm/catalog/support/certificate.js';
import { mosquitto, root, run, startWeir, temporaryFolder, useCluster, usePrograms } from '../support/index.js';

describe('deploy/agent', () => {
  usePrograms(mosquitto);
  const cluster = useCluster();
  const [server, stale, east] = [useCertificate('broker'), useCertificate('stale'), useCertificate('east')];
  const read = (file) => readFileSync(join(root, file), 'utf8');
  const pair = ({ cert, key }) => ({ 'tls.crt': cert, 'tls.key': key });
  let broker, agent;
  after(async () => {
    await agent?.stop();
    await broker?.stop();
  });

  it("starts with the manual's configuration and Secret, and takes a renewed certificate", async () => {
    const { path } = secretVolume({
      ...pair(server),
      'ca.crt': `${stale.cert}\n${east.cert}`,
      acl: /# acl\n([^`]+)/.exec(read('docs/fleet.md'))![1]!,
    });
    broker = await Broker.start({
      settings: [
        `cafile ${path('ca.crt')}\ncertfile ${path('tls.crt')}\nkeyfile ${path('tls.key')}`,
        `require_certificate true\nuse_identity_as_username true\nacl_file ${path('acl')}`,
      ],
    });
    const config = `brokerHost: ${broker.config().brokerHost}\n${/brokerHost: .*\n([^`]+)/.exec(read('docs/fleet.md'))![1]}`;
    const { folder } = secretVolume({ 'config.yaml': config, 'ca.crt': server.cert, ...pair(stale) });

    await cluster.kubectl(['apply', '--server-side', '-k', join(root, 'deploy/agent')]);
    const command = /kubectl (.*)\\\n#(.*)/.exec(read('deploy/agent/kustomization.yaml'))!.slice(1).join('');
    const { kubectlPath, env } = cluster.plane;
    const created = await run(kubectlPath, command.replace('NAME', 'east').split(/ +/), { env, cwd: folder });
    expect(created.code, created.output).to.equal(0);

    const namespace = 'weir-system';
    const { containers, volumes } = (await cluster.client.get(Deployment, { namespace, name: 'weir' })).spec.template
      .spec;
    const [{ args, volumeMounts }] = containers;
    const { data } = await cluster.client.get(Secret, { namespace, name: volumes[0].secret.secretName });
    const files = Object.fromEntries(Object.entries(data).map(([name, value]) => [name, atob(value)]));
    const volume = secretVolume(files);
    const outsidePod = (arg) =>
      arg
        .replace('$(CLUSTER_NAME)', files['cluster-name'])
        .replace(volumeMounts[0].mountPath, volume.folder)
        .replace(/=:\d+$/, '=0');
    agent = startWeir([...args.map(outsidePod), `--leader-election-namespace=${namespace}`], {
      env,
      cwd: temporaryFolder(),
    });

    await agent.waitFor(/Cannot publish on sources\/hub\/clusters\/east\/agentevents: Not authorized \(0x87\)/);
    volume.update(pair(east));
    await agent.waitFor(/Reconnecting with changed settings or certificates[^]*Connected to the broker/);
  });
});
