import { expect } from 'chai';
import { gunzipSync } from 'node:zlib';
import { packOperatorSet } from '../../../src/controllers/subscriptions/index.js';
import { bundle, configMap } from '../../olm/support/bundles.js';
import { inputOf, operatorWith, through } from './support.js';

describe('pack set', () => {
  const pack = async (objects, fields = {}) => {
    const operator = await operatorWith([bundle('app', '1.0.0', { objects })], {}, fields);
    return (await through(packOperatorSet(), await inputOf('pack set', operator))).emitted.candidates[0];
  };

  it('records the release, the account and the rendering on the head, under their stored names', async () => {
    const { packed } = await pack([configMap('settings')], { groups: [{}], scope: { serviceAccount: 'installer' } });
    const { name, annotations } = packed.set.head.metadata;
    expect([name, annotations['weir.dev/service-account']]).to.deep.equal(['operator-app', 'installer']);
    expect(JSON.parse(annotations['weir.dev/release'])).to.include({ name: 'app.v1.0.0', version: '1.0.0' });
    const stored = JSON.parse(gunzipSync(Buffer.from(annotations['weir.dev/recipe'], 'base64')).toString());
    expect(stored).to.have.keys('blueprint', 'content', 'source', 'targets', 'objects');
    expect(stored.objects.filter(({ shipped }) => shipped).map(({ kind }) => kind)).to.deep.equal(['ConfigMap']);
  });

  it('refuses an object that no slice could hold', async () => {
    const { refusal } = await pack([configMap('huge', { text: 'x'.repeat(1_400_000) })]);
    expect(refusal.message).to.match(/ConfigMap team.huge takes \d+ bytes/);
  });
});
