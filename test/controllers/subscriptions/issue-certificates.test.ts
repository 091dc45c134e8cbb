import { expect } from 'chai';
import { X509Certificate } from 'node:crypto';
import { issueCertificates } from '../../../src/controllers/subscriptions/index.js';
import { bundle, validatingWebhook } from '../../olm/support/bundles.js';
import { inputOf, installed, operatorWith, through, today } from './support.js';

describe('issue certificates', () => {
  const day = 86_400_000;
  const bundles = [bundle('app', '1.0.0', { webhooks: [validatingWebhook('app')] })];
  const secretsFor = async (operator) =>
    (await through(issueCertificates(), await inputOf('issue certificates', operator))).emitted.clusters[0].secrets;
  const pem = ({ data }, key) => Buffer.from(data[key], 'base64').toString();

  it("dates a certificate by the snapshot's date", async () => {
    const [secret] = await secretsFor(await operatorWith(bundles));
    const { validFrom, validTo } = new X509Certificate(pem(secret, 'tls.crt'));
    expect([Date.parse(validFrom), Date.parse(validTo)]).to.deep.equal([today - 3600_000, today + 730 * day]);
  });

  it('issues none for a hop that is held', async () => {
    expect(await secretsFor(await operatorWith(bundles, { installPlanApproval: 'Manual' }))).to.equal(undefined);
  });

  it('renews one 30 days before it expires, and keeps the old authority', async () => {
    const operator = await installed(await operatorWith(bundles));
    expect(await secretsFor({ ...operator, now: today + 699 * day })).to.equal(undefined);
    const [renewed] = await secretsFor({ ...operator, now: today + 700 * day });
    expect(pem(renewed, 'ca.crt')).to.include(pem(operator.certificates[0], 'ca.crt').trim());
  });
});
