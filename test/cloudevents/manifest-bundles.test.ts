import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { metadataOf, SpecResync, StatusResync } from '../../src/cloudevents/codec.js';
import { parseEventType, resourceOf } from '../../src/cloudevents/event.js';
import { hashedText, manifestBundles } from '../../src/cloudevents/manifest-bundles.js';
import { parseSequenceId, sequenceIds } from '../../src/cloudevents/sequence.js';
import { fromMessage, toMessage } from '../../src/cloudevents/transports/mqtt-message.js';
import { dataPath, describeWithData } from '../support/data.js';

const textOf = (status: unknown) => hashedText(manifestBundles.parseStatus(status));

describe('The hash of a bundle status', () => {
  it('is over the reshaped status, with sorted keys and without what is empty', () => {
    expect(textOf({ conditions: [], resourceStatus: null })).to.equal('{"resourceStatus":{}}');
    expect(textOf({ resourceStatus: [{ resourceMeta: { name: 'a' }, extra: 1 }] })).to.equal(
      '{"resourceStatus":{"manifests":[{"conditions":null,"resourceMeta":' +
        '{"group":"","kind":"","name":"a","namespace":"","ordinal":0,"resource":"","version":""},"statusFeedback":{}}]}}',
    );
  });

  it('escapes and rounds as Go does', () => {
    const condition = {
      type: 'T',
      message: '<é&\u2028>',
      observedGeneration: 0,
      lastTransitionTime: '2026-03-01T02:00:00.9+02:00',
    };
    expect(textOf({ conditions: [condition] })).to.equal(
      '{"conditions":[{"lastTransitionTime":"2026-03-01T00:00:00Z","message":"\\u003cé\\u0026\\u2028\\u003e",' +
        '"reason":"","status":"","type":"T"}],"resourceStatus":{}}',
    );
  });
});

describe('Sequence ids', () => {
  it('hold the time, node 1 and a step', () => {
    const next = sequenceIds(() => 1_288_834_974_657 + 5);
    expect([next(), next()]).to.eql([(5n << 22n) + 4096n, (5n << 22n) + 4097n]);
  });

  it('keep rising past 4096 in a millisecond, and when the clock goes back', () => {
    let now = 2e12;
    const next = sequenceIds(() => now--);
    const ids = Array.from({ length: 9000 }, next);
    expect(ids.every((id, at) => (at === 0 || id > ids[at - 1]!) && ((id >> 12n) & 1023n) === 1n)).to.equal(true);
  });
});

describeWithData("Go's own traffic", () => {
  const read = (name: string) => readFileSync(dataPath(`cloudevents/${name}`), 'utf8');

  it('has the hashes that are computed here', () => {
    const cases = JSON.parse(read('status-hash.json'));
    expect(cases).to.have.length.above(10);
    for (const { name, status, canonical, hash } of cases) {
      expect(textOf(status), name).to.equal(canonical);
      expect(manifestBundles.hash(manifestBundles.parseStatus(status)), name).to.equal(hash);
    }
  });

  it('decodes, and encodes to the same message', () => {
    const kinds = new Set<string>();
    for (const line of read('capture.jsonl').trim().split('\n')) {
      const { payload, properties } = JSON.parse(line);
      const event = fromMessage(Buffer.from(payload), properties);
      expect(toMessage(event)).to.eql({ payload, properties });
      const { dataType, subresource, action } = parseEventType(event.type);
      expect(dataType).to.equal(manifestBundles.dataType);
      kinds.add(`${subresource}.${action}`);
      const data = event.data && JSON.parse(event.data);
      if (action === 'resync_request') {
        expect((subresource === 'spec' ? SpecResync : StatusResync).parse(data)).to.eql(data);
        continue;
      }
      expect([resourceOf(event).id, metadataOf(event).name]).to.eql(['f5a67814-9c89-5190-8026-cb7ba50a313b', 'demo']);
      if (subresource === 'status') {
        expect(manifestBundles.hash(manifestBundles.parseStatus(data))).to.equal(event.extensions.statushash);
        expect(String(parseSequenceId(event.extensions.sequenceid))).to.equal(event.extensions.sequenceid);
      } else if (data) expect(manifestBundles.parseSpec(data)).to.eql(data);
    }
    expect(kinds.size).to.equal(8);
  });
});
