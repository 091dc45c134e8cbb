import { expect } from 'chai';
import { PublishBundles } from '../../../src/controllers/fleet/index.js';
import { delivered, recorded, run, slice, statusOf } from './slices.js';

describe('The vertex "publish bundles"', () => {
  const publish = (head, more?) => run(new PublishBundles(), recorded(head, more));
  const unconfirmed = { delivery: { to: 'east' } };

  it('sends a slice once its cluster is recorded, and retries the key if that failed', async () => {
    const head = slice('app');
    const after = (result) => publish(head, { attempts: [{ write: { object: head, resend: true }, result }] });
    expect((await after({ type: 'written', object: slice('app', unconfirmed) })).events).to.eql([
      { cluster: 'east', id: 'app', again: true },
    ]);
    const { events, outcome } = await after({ type: 'failed', error: new Error('refused') });
    expect([events, outcome.type]).to.eql([[], 'error']);
  });

  it('sends new parts before the head', async () => {
    const head = slice('app', { ...unconfirmed, annotations: { 'weir.dev/parts': 'part' } });
    const sent = async (part) => (await publish(head, { parts: [slice('part', part)] })).events.map(({ id }) => id);
    expect([await sent(unconfirmed), await sent(delivered)]).to.eql([['part'], ['app']]);
  });

  it('sends the same version again to an agent that has an earlier policy', async () => {
    const statuses = [statusOf('app', { metadata: { labels: { 'weir.dev/revision': '1-old' } } })];
    expect((await publish(slice('app', unconfirmed), { statuses })).event.again).to.equal(true);
  });

  it('names each cluster that has yet to confirm a deletion', async () => {
    const { events } = await publish(slice('app', { delivery: { to: 'east', from: ['west', '+'] }, receipt: {} }));
    expect(events).to.eql([{ cluster: 'west', id: 'app' }]);
  });

  it('looks again at a set whose account is refused', async () => {
    const { outcome } = await publish(slice('app', delivered), { executor: { refusal: 'no' } });
    expect(outcome).to.eql({ type: 'requeue', after: 15_000 });
  });
});
