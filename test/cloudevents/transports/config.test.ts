import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { loadTransport } from '../../../src/cloudevents/index.js';
import { parseConfig } from '../../../src/cloudevents/transports/config.js';
import { routesFor } from '../../../src/cloudevents/transports/topics.js';
import { temporaryFolder } from '../../support/folder.js';

const topics = {
  sourceEvents: 'sources/hub/clusters/+/sourceevents',
  agentEvents: 'sources/hub/clusters/+/agentevents',
};
const source = { role: 'source', id: 'hub', dataType: 'a.v1.b' } as const;
const agent = { role: 'agent', id: 'east-agent', cluster: 'east', dataType: 'a.v1.b' } as const;
const event = (clustername: string, kind = 'status.update_request') => ({
  id: '1',
  source: 's',
  type: `a.v1.b.${kind}`,
  extensions: { clustername },
});

describe('A CloudEvents configuration file', () => {
  const text = `brokerHost: 127.0.0.1:1883\npassword: 007\ncaFile: ""\ntopics:\n  sourceEvents: ${topics.sourceEvents}\n  agentEvents: ${topics.agentEvents}\n`;
  const load = async (content: string) => {
    const file = join(await temporaryFolder(), 'config.yaml');
    await writeFile(file, content);
    return loadTransport(file).catch((error) => error);
  };

  it('reads alike with a BOM, CRLF, empty documents and blank keys', async () => {
    for (const content of [
      text,
      `\uFEFF${text.replaceAll('\n', '\r\n')}`,
      `---\n# none\n---\n${text}username:\n---\n`,
    ]) {
      expect(await load(content)).to.include({ sourceId: 'hub' });
    }
  });

  it("has Go's defaults and durations", () => {
    expect(parseConfig({ brokerHost: 'broker:1883', topics, subQoS: '0' })).to.include({
      keepAlive: 60,
      dialTimeout: 60_000,
      pubQoS: 1,
      subQoS: 0,
    });
    expect(parseConfig({ url: 'hub:8090', keepAliveConfig: { enable: 'true', time: '1m' } })).to.deep.include({
      keepAliveConfig: { enable: true, time: 60_000, timeout: 10_000, permitWithoutStream: false },
    });
  });

  for (const [content, message] of [
    ['', 'expected brokerHost and topics for MQTT, or url for gRPC'],
    ['brokerHost: broker\ntopics: {}', 'brokerHost: expected host:port'],
    [text.replace('clusters/+/agent', 'clusters/#/agent'), 'topics.agentEvents: expected a topic such as'],
    [`${text}cafile: ca.pem`, 'Unrecognized key: "cafile"'],
    [`${text}dialTimeout: 60`, 'dialTimeout: expected a duration'],
    [`${text}clientKeyFile: key.pem`, 'a client certificate and its key go together'],
    [text.replace('""', 'absent.pem'), 'caFile: ENOENT'],
    [text.replace('""', 'config.yaml'), 'the CA is not a PEM certificate'],
    [`${text}clientCertFile: config.yaml\nclientKeyFile: config.yaml`, 'certificate and key are not a PEM pair'],
    ['url: hub:8090\ntoken: abc', 'a token needs caFile or caData'],
    [`${text}---\n${text}`, 'expected one document, not 2'],
    ['password: "hunter2\n  topics: [', 'line 3'],
    ['password: *hunter2', 'unidentified alias'],
    ['password: !hunter2', 'unknown tag'],
  ] as const) {
    it(`is refused, by name, with: ${message}`, async () => {
      expect((await load(content)).message)
        .to.contain('config.yaml: ')
        .and.contain(message)
        .and.not.contain('hunter2');
    });
  }
});

describe('Topics', () => {
  const all = { ...topics, sourceBroadcast: 'sources/+/sourcebroadcast', agentBroadcast: 'clusters/+/agentbroadcast' };

  it("give an agent its own cluster's and its own source's alone", () => {
    const routes = routesFor({ ...all, sourceEvents: 'sources/+/clusters/+/sourceevents' }, agent);
    expect(routes.subscriptions).to.eql(['sources/hub/clusters/east/sourceevents', 'sources/hub/sourcebroadcast']);
    expect(routes.topicFor(event('east'))).to.equal('sources/hub/clusters/east/agentevents');
    expect(routes.topicFor(event('east', 'spec.resync_request'))).to.equal('clusters/east/agentbroadcast');
  });

  it('keep a shared subscription, and never publish to one', () => {
    const shared = { sourceEvents: `$share/a/${topics.sourceEvents}`, agentEvents: `$share/b/${topics.agentEvents}` };
    expect(routesFor(shared, source).subscriptions).to.eql([shared.agentEvents]);
    expect(routesFor(shared, source).topicFor(event('east'))).to.equal('sources/hub/clusters/east/sourceevents');
  });

  it("refuse an agent whose statuses would have a wildcard for a source, and another's topics", () => {
    expect(() => routesFor({ ...topics, agentEvents: 'sources/+/clusters/+/agentevents' }, agent)).to.throw(
      'An agent serves one source',
    );
    expect(() => routesFor(topics, { ...source, id: 'other' })).to.throw('is for hub, not for other');
    expect(() => routesFor(topics, { ...source, id: '#' })).to.throw('cannot be part of a topic');
  });

  it('cannot be widened by a name, or used to speak for another cluster', () => {
    const routes = routesFor(all, source);
    for (const name of ['+', '#', 'east/agentevents', ''])
      expect(() => routes.topicFor(event(name))).to.throw('not a cluster name');
    expect(() => routes.check('clusters/west/agentbroadcast', event('east'))).to.throw('names the cluster "east"');
    expect(() => routes.check('clusters/east/agentbroadcast', event('east'))).not.to.throw();
  });
});
