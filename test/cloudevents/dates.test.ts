import { expect } from 'chai';
import { NEVER, startWith } from 'rxjs';
import { AgentClient, SourceClient } from '../../src/cloudevents/index.js';
import { eventually } from '../../src/testing/index.js';
import { notes } from './support/notes.js';

describe('After the system time is corrected', () => {
  const [systemNow, corrected] = [Date.now, Date.parse('2040-01-01T00:00:00Z')];
  const store = { name: 'store', synced: true, whenSynced: Promise.resolve() };
  const record = { id: 'a', version: 1 };
  let sent, client;
  const send = async (event) => void sent.push(event);
  const transport = { connect: () => NEVER.pipe(startWith({ type: 'connected', send })) };
  const first = (kind: string) => {
    client.start();
    return eventually(() => sent.find(({ type }) => type.endsWith(kind)) ?? false);
  };

  beforeEach(() => {
    sent = [];
    Date.now = () => corrected;
  });
  afterEach(() => {
    Date.now = systemNow;
    return client.stop();
  });

  it('a source dates its events and deletions by it', async () => {
    const deleting = { ...record, deleting: true };
    const records = { clusters: () => ['east'], list: () => [deleting], find: () => deleting, read: () => deleting };
    client = new SourceClient({ id: 'hub', codec: notes, transport, store: { ...store, ...records } });
    const found = first('spec.delete_request');
    await eventually(() => client.connected);
    client.publish({ cluster: 'east', id: 'a' });
    const { time, extensions } = await found;
    expect([time, extensions.deletiontimestamp].map(Date.parse)).to.eql([corrected, corrected]);
  });

  it('an agent makes its sequence ids from it', async () => {
    const held = {
      list: () => [record],
      find: () => record,
      read: () => ({ ...record, source: 'hub', status: { seen: 'a' } }),
    };
    client = new AgentClient({ cluster: 'east', codec: notes, transport, store: { ...store, ...held } });
    const { extensions } = await first('status.update_request');
    expect(Number(BigInt(extensions.sequenceid) >> 22n) + 1_288_834_974_657).to.equal(corrected);
  });
});
