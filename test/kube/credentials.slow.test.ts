import { X509CertificateGenerator } from '@peculiar/x509';
import { expect } from 'chai';
import { KeyObject } from 'node:crypto';
import { once } from 'node:events';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ControlPlane, VirtualTime } from '../../src/testing/index.js';
import { runWeir, temporaryFolder } from '../support/index.js';
import { failure, useKubeconfigs, whoAmI } from './kubeconfigs.js';

async function certificateOf(user) {
  const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await crypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
  const certificate = await X509CertificateGenerator.createSelfSigned({ name: `CN=${user}`, keys, signingAlgorithm });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { cert: certificate.toString('pem'), key };
}

describe('credentials that are renewed or issued', () => {
  const cluster = { plane: undefined };
  let old, renewed, time;
  before(async function () {
    this.timeout(20 * 60_000);
    [old, renewed] = await Promise.all(['old', 'renewed'].map(certificateOf));
    const trusted = join(temporaryFolder(), 'clients.crt');
    await writeFile(trusted, `${old.cert}\n${renewed.cert}`);
    cluster.plane = await ControlPlane.start({ apiServerArgs: [`--client-ca-file=${trusted}`] });
  });
  after(() => cluster.plane?.stop());
  beforeEach(() => (time = new VirtualTime()));
  const { save, configOf, clientFor } = useKubeconfigs(cluster);

  const nameOf = async (client) => (await whoAmI(client)).username;
  const install = ({ cert, key }) => Promise.all([save('tls.crt', cert), save('tls.key', key)]);
  const fromFiles = () =>
    clientFor({ 'client-certificate': 'tls.crt', 'client-key': 'tls.key' }, {}, { scheduler: time });

  it('presents a new client certificate within a minute, and the old one while only half is written', async () => {
    await install(old);
    const client = await fromFiles();
    expect(await nameOf(client)).to.equal('old');

    await save('tls.crt', renewed.cert);
    await time.advance(60_000);
    const warning = once(process, 'warning');
    expect(await nameOf(client)).to.equal('old');
    expect((await warning)[0].message).to.include('client certificate is not usable');

    await save('tls.key', renewed.key);
    await time.advance(60_000);
    expect(await nameOf(client)).to.equal('renewed');
  });

  it('presents a new one at once when the old one is refused', async () => {
    await install(await certificateOf('stranger'));
    const client = await fromFiles();
    expect(await failure(nameOf(client))).to.equal('Unauthorized');
    await install(renewed);
    expect(await nameOf(client)).to.equal('renewed');
  });

  it("presents an exec plugin's certificate, and its next one", async () => {
    const issue = ({ cert, key }, expirationTimestamp?) =>
      save('reply', { status: { clientCertificateData: cert, clientKeyData: key, expirationTimestamp } });
    const exec = { command: 'cat', args: [await issue(old, new Date(5000))] };
    const client = await clientFor({ exec }, {}, { scheduler: time });
    expect(await nameOf(client)).to.equal('old');
    await issue(renewed);
    await time.advance(5000);
    expect(await nameOf(client)).to.equal('renewed');
  });

  it("takes an auth-provider's token", async () => {
    const config = { 'access-token': cluster.plane.token, expiry: '2999-01-01T00:00:00Z' };
    const client = await clientFor({ 'auth-provider': { name: 'gcp', config } });
    expect((await whoAmI(client)).username).to.equal('admin');
  });

  it('blames an auth-provider whose token has expired', async () => {
    const config = { 'access-token': cluster.plane.token, expiry: '2000-01-01T00:00:00Z' };
    const client = await clientFor({ 'auth-provider': { name: 'gcp', config } });
    expect(await failure(whoAmI(client))).to.include('The auth-provider gave no token');
  });

  it("shows an exec plugin's standard error", async () => {
    const exec = { command: 'sh', args: ['-c', 'echo "Enter the code ABCD" >&2; exit 3'] };
    const { stderr, code } = await runWeir(['status', '--kubeconfig', await save('config', configOf({ exec }))]);
    expect(stderr).to.include('Enter the code ABCD\n').and.include('The exec plugin sh ended with exit code 3.');
    expect(code).to.equal(1);
  });

  it('trusts a new CA as soon as the old one has failed', async () => {
    const { plane } = cluster;
    const client = await clientFor({ token: plane.token }, {}, { scheduler: time });
    await nameOf(client);
    await plane.restartApiServer(() =>
      Promise.all(['crt', 'key'].map((end) => rm(join(plane.folder, `apiserver.${end}`)))),
    );
    expect(await failure(nameOf(client))).to.include('certificate');
    await save('ca.crt', plane.certificateAuthority);
    expect(await nameOf(client)).to.equal('admin');
  });
});
