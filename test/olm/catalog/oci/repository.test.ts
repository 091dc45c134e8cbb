import { expect } from 'chai';
import { randomUUID, sign, X509Certificate } from 'node:crypto';
import { createServer } from 'node:http';
import { readOrigin } from '../../../../src/olm/catalog/source.js';
import { listenOnLoopback } from '../../../../src/testing/loopback.js';
import { useCertificate } from '../support/certificate.js';
import { failureOf, packageYaml } from '../support/fixtures.js';
import { basic, login, usePrivateRegistry } from '../support/private-registry.js';
import { pullSecret, pusherTo } from '../support/registry.js';

function itNeedsTheLogin(registry, pushAuthorization) {
  const pull = (auths, last = undefined) =>
    readOrigin(
      { image: `${registry.host}/team/catalog` },
      { registries: {}, secrets: async () => [{ metadata: { name: 'opaque' } }, pullSecret(auths)] },
      last,
    );

  before(() => {
    const push = pusherTo(registry.host, { authorization: pushAuthorization() });
    return push.image('team/catalog', [{ 'configs/a.yaml': packageYaml('a') }]);
  });

  it('gives its catalog for the right login', async () => {
    expect((await pull({ [registry.host]: login })).catalog.packages).to.have.keys('a');
  });

  it('takes a login by a wildcard, and answers a poll', async () => {
    const auths = { [registry.host.replace('127', '*')]: login };
    const last = await pull(auths);
    expect(await pull(auths, last)).to.equal(last);
  });

  it('tries each login that matches, in whichever Secret', async () => {
    const [team, stale] = [`${registry.host}/team`, { ...login, password: 'stale' }];
    const secrets = async () =>
      [{ [team]: stale }, { [registry.host]: { ...stale, username: 'old' } }, { [registry.host]: login }].map((auths) =>
        pullSecret(auths),
      );
    const { catalog } = await readOrigin({ image: `${team}/catalog` }, { registries: {}, secrets });
    expect(catalog.packages).to.have.keys('a');
  });

  it("refuses no login, a wrong one, and another registry's, and the error quotes no password", async () => {
    for (const auths of [{}, { [registry.host]: { ...login, password: 'hunter3' } }, { 'other.example': login }]) {
      expect(await failureOf(pull(auths)))
        .to.contain('answered 401; name a pull secret')
        .and.not.contain('hunter');
    }
  });
}

describe("Docker's registry, with basic authentication", () => itNeedsTheLogin(usePrivateRegistry(), () => basic));

describe("Docker's registry, with token authentication", () => {
  const signer = useCertificate('tokens.example');

  function tokenFor(aud, scope) {
    const [type, name, actions] = scope.split(':');
    const header = { alg: 'ES256', typ: 'JWT', x5c: [new X509Certificate(signer.cert).raw.toString('base64')] };
    const now = Math.floor(Date.now() / 1000);
    const access = [{ type, name, actions: actions.split(',') }];
    const claims = { iss: 'test', sub: 'user', aud, jti: randomUUID(), iat: now, nbf: now, exp: now + 600, access };
    const signed = [header, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
    const signature = sign('sha256', Buffer.from(signed), { key: signer.key, dsaEncoding: 'ieee-p1363' });
    return `${signed}.${signature.toString('base64url')}`;
  }

  // As public registries do, it gives anyone a token, and only a login gets one with rights.
  const tokens = createServer((request, response) => {
    const query = new URL(request.url, 'http://tokens').searchParams;
    const scope = request.headers.authorization === basic ? query.get('scope') : 'repository:public:pull';
    response.end(JSON.stringify({ token: tokenFor(query.get('service'), scope) }));
  });
  after(() => tokens.close().closeAllConnections());

  const registry = usePrivateRegistry(async (write) => {
    const realm = `http://127.0.0.1:${await listenOnLoopback(tokens)}/token`;
    return { token: { realm, service: 'the registry', issuer: 'test', rootcertbundle: write('ca.pem', signer.cert) } };
  });
  itNeedsTheLogin(registry, () => `Bearer ${tokenFor('the registry', 'repository:team/catalog:pull,push')}`);
});
