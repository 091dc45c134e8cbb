import { execFileSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { expect } from 'chai';
import { settingsReader } from '../../../src/cloudevents/transports/load.js';
import { renewingTransport } from '../../../src/cloudevents/transports/renewal.js';
import { Broker } from '../../../src/testing/broker.js';
import { useCertificate } from '../../olm/catalog/support/certificate.js';
import { eventually, mosquitto, usePrograms } from '../../support/index.js';
import { startGrpcRelay } from '../support/grpc-relay.js';
import { useClients } from '../support/pair.js';
import { secretVolume } from '../support/secret-volume.js';

describe('The files of a CloudEvents configuration', () => {
  const clients = useClients();
  const [server, stranger] = [useCertificate('localhost'), useCertificate('stranger')];
  const [old, renewed] = [useCertificate('old'), useCertificate('renewed')];
  let stop: (() => Promise<void>) | undefined;
  afterEach(async () => {
    await stop?.();
    stop = undefined;
  });

  const names = { caFile: 'ca.crt', clientCertFile: 'tls.crt', clientKeyFile: 'tls.key' };
  const pair = ({ cert, key }: typeof old) => ({ 'tls.crt': cert, 'tls.key': key });
  const config = (content: object) => ({ 'config.yaml': JSON.stringify(content) });
  const mount = async (content: object, files = {}) => {
    const volume = secretVolume({ ...config(content), 'ca.crt': server.cert, ...pair(old), ...files });
    const read = await settingsReader(volume.path('config.yaml'));
    let reads = 0;
    const transport = await renewingTransport(() => (reads++, read()), 20);
    const polled = (until = reads + 3) => eventually(() => reads > until);
    return { volume, transport, polled };
  };

  it('are taken from the working directory if they are there, and else from beside the configuration', async () => {
    const volume = secretVolume({ ...config({ url: 'hub:1', ...names }), 'ca.crt': 'beside', ...pair(old) });
    const read = await settingsReader(volume.path('config.yaml'));
    const home = process.cwd();
    process.chdir(secretVolume({ 'ca.crt': 'working directory' }).folder);
    const { certificates, warnings } = await read().finally(() => process.chdir(home));
    expect([certificates!.ca, certificates!.cert].map(String)).to.eql(['working directory', old.cert]);
    expect(warnings).to.have.length(1);
    expect(warnings[0]).to.contain(`ca.crt of the working directory, not ${volume.path('ca.crt')}`);
  });

  it('may be a pipe', async () => {
    const pipe = secretVolume({}).path('pipe');
    execFileSync('mkfifo', [pipe]);
    const [read] = await Promise.all([settingsReader(pipe), writeFile(pipe, 'url: hub:1')]);
    expect([(await read()).config, (await read()).config]).to.eql([{ url: 'hub:1' }, { url: 'hub:1' }]);
  });

  describe('for MQTT', () => {
    usePrograms(mosquitto);

    it('take effect when renewed: first the CA, then the certificate of a live connection', async () => {
      const files = secretVolume({
        ...pair(server),
        'ca.crt': `${old.cert}\n${renewed.cert}`,
        acl: 'user old\ntopic read #\nuser renewed\ntopic readwrite #\n',
      });
      const broker = await Broker.start({
        settings: [
          `cafile ${files.path('ca.crt')}\ncertfile ${files.path('tls.crt')}\nkeyfile ${files.path('tls.key')}`,
          `require_certificate true\nuse_identity_as_username true\nacl_file ${files.path('acl')}`,
        ],
      });
      stop = () => broker.stop();
      const { volume, transport } = await mount({ ...broker.config(), ...names }, { 'ca.crt': stranger.cert });
      const [source, agent] = [await clients.source(transport), await clients.agent(transport)];
      source.client.publish(source.store.put('east', 'a', 'one'));
      await eventually(() => expect(source.warnings.join()).to.contain('self-signed certificate'));
      volume.update({ 'ca.crt': server.cert });
      await eventually(() => expect(agent.warnings.join()).to.contain('Not authorized (0x87)'));
      volume.update(pair(renewed));
      await eventually(() => expect(source.store.find('east', 'a')!.seen).to.equal('one'));
    });
  });

  describe('for gRPC', () => {
    const start = async (content: object, files = {}) => {
      const relay = await startGrpcRelay(server, { clientCa: `${old.cert}\n${renewed.cert}` });
      stop = relay.stop;
      const url = relay.url.replace('127.0.0.1', 'localhost');
      const mounted = await mount({ url, ...names, ...content }, files);
      return { relay, url, ...mounted, ...(await clients.agent(mounted.transport)) };
    };

    it('take effect when renewed: the CA, the certificate and the token', async () => {
      const files = { 'ca.crt': stranger.cert, token: 'first\n' };
      const { relay, volume, client, warnings } = await start({ tokenFile: 'token' }, files);
      await eventually(() => expect(warnings.join()).to.contain('self-signed certificate'));
      volume.update({ 'ca.crt': server.cert });
      await eventually(() => expect(relay.callers).to.eql(['old']));
      volume.update(pair(renewed));
      await eventually(() => expect(relay.callers).to.eql(['old', 'renewed']));
      volume.update({ token: 'second\n' });
      client.resync();
      await eventually(() => expect([...relay.tokens]).to.eql(['Bearer first', 'Bearer second']));
      expect(relay.streams.size).to.equal(1);
    });

    it('take effect when the configuration itself holds the credentials', async () => {
      const { relay, url, volume } = await start({ token: 'first' });
      await eventually(() => expect(relay.callers).to.eql(['old']));
      const [clientCertData, clientKeyData] = [renewed.cert, renewed.key].map(btoa);
      volume.update(config({ url, caFile: 'ca.crt', clientCertData, clientKeyData, token: 'second' }));
      await eventually(() => expect(relay.callers).to.eql(['old', 'renewed']));
      expect([...relay.tokens]).to.eql(['Bearer first', 'Bearer second']);
    });

    it('cost no connection when they are the same, half written or faulty, and each fault is logged once', async () => {
      const { relay, volume, warnings, polled } = await start({});
      await eventually(() => expect(relay.callers).to.eql(['old']));
      for (const change of [
        {},
        { 'tls.crt': renewed.cert },
        { ...pair(old), 'tls.key': '' },
        { 'ca.crt': '' },
        config({}),
      ]) {
        volume.update(change);
        await polled();
      }
      expect(relay.callers).to.eql(['old']);
      expect(warnings.map((line) => line.replace(/^Keeping the last usable broker settings: | \(.*/g, ''))).to.eql([
        'the client certificate and key are not a PEM pair',
        'the client certificate and key are not a PEM pair',
        'the CA is not a PEM certificate',
        'expected brokerHost and topics for MQTT, or url for gRPC',
      ]);
      for (const stream of relay.streams) relay.streams.delete(stream.end());
      await eventually(() => expect(relay.callers).to.eql(['old', 'old']));
    });
  });
});
