import { expect } from 'chai';
import { join } from 'node:path';
import { keychainOf, loginsFor } from '../../../../src/olm/catalog/oci/keychain.js';
import { nameOf, parseReference } from '../../../../src/olm/catalog/oci/reference.js';
import { listedHost, locationsOf, readRegistries, settingsOf } from '../../../../src/olm/catalog/oci/registries.js';
import { failureOf, folderOf } from '../support/fixtures.js';
import { pullSecret } from '../support/registry.js';

const digest = `sha256:${'a'.repeat(64)}`;

describe('an image reference', () => {
  const references = {
    busybox: ['docker.io', 'library/busybox', 'latest'],
    'index.docker.io/team/app:1.0': ['docker.io', 'team/app', '1.0'],
    'localhost/app': ['localhost', 'app', 'latest'],
    '[::1]:5000/a/b__c': ['[::1]:5000', 'a/b__c', 'latest'],
    [`registry.example:5000/app:v1@${digest}`]: ['registry.example:5000', 'app', digest],
  };
  for (const [text, [host, repository, version]] of Object.entries(references)) {
    it(`reads ${text}`, () => expect(parseReference(text)).to.deep.equal({ host, repository, version }));
  }
  for (const text of [
    '',
    'https://r.example/a',
    'r.example/../a',
    'r.example/a:b?c',
    'u@r.example/a',
    'a@md5:1',
    'A',
  ]) {
    it(`refuses "${text}"`, () => expect(() => parseReference(text)).to.throw('is not an image reference'));
  }
});

describe('the registries file', () => {
  const read = (text, files = {}) => readRegistries(join(folderOf({ 'r.yaml': text, ...files }), 'r.yaml'));

  it('replaces the longest matching prefix, by whole path components', async () => {
    const registries = await read(
      'mirrors: {r.example: [all.example/r], r.example/team: [one.example, two.example/t]}',
    );
    const places = (image) => locationsOf(parseReference(image), registries).map(nameOf);
    expect(places('r.example/team/app')).to.deep.equal(['one.example/app', 'two.example/t/app']);
    expect(places('r.example/teams/app')).to.deep.equal(['all.example/r/teams/app']);
    expect(places('r.example.org/app')).to.deep.equal(['r.example.org/app']);
  });

  it('allows plain HTTP for the hosts it lists, and for loopback without a CA', async () => {
    const text = 'hosts: {"plain.example:80": {plainHttp: true}, "localhost:443": {caFile: ca.pem}}';
    const registries = await read(text, { 'ca.pem': '-----BEGIN CERTIFICATE-----' });
    const hosts = ['plain.example:80', '127.0.0.1:5000', 'localhost:443', 'plain.example', 'localhost.example'];
    expect(hosts.map((host) => settingsOf(host, registries).plainHttp)).to.deep.equal([
      true,
      true,
      false,
      false,
      false,
    ]);
  });

  it('mirrors a host however the file spells it', async () => {
    const registries = await read('mirrors: {index.docker.io: [m.example/hub], Quay.io/team: [m.example/quay]}');
    const places = ['busybox', 'quay.io/team/app'].flatMap((image) => locationsOf(parseReference(image), registries));
    expect(places.map(nameOf)).to.deep.equal(['m.example/hub/library/busybox', 'm.example/quay/app']);
  });

  it("finds a host that is listed with its scheme's default port", async () => {
    const registries = await read('hosts: {"a.example:80": {plainHttp: true}, "b.example:443": {}}');
    const urls = ['http://a.example:80', 'https://a.example', 'https://b.example:443', 'https://b.example:5000'];
    const hosts = urls.map((url) => listedHost(new URL(url), registries));
    expect(hosts).to.deep.equal(['a.example:80', 'a.example', 'b.example:443', 'b.example:5000']);
  });

  it('may be empty', async () => expect(await read('# nothing yet\n')).to.deep.equal({ mirrors: {}, hosts: {} }));

  it('is refused with the field at fault', async () => {
    expect(await failureOf(read('mirror: {}'))).to.contain('"mirror"');
    expect(await failureOf(read('mirrors: {a.example: ["https://b.example"]}'))).to.contain('with no scheme');
    expect(await failureOf(read('hosts: {a.example: {caFile: r.yaml}}'))).to.contain('r.yaml holds no PEM certificate');
  });
});

describe('pull secrets', () => {
  const userFor = (image, ...secrets) => {
    const [login] = loginsFor(parseReference(image), keychainOf(secrets));
    return login && atob(login.slice('Basic '.length));
  };

  it('give each registry, and each path in it, its own login and no other', () => {
    const secret = pullSecret({
      'https://index.docker.io/v1/': { auth: btoa('hub:1') },
      'r.example': { username: 'all', password: '2' },
      'r.example/team': { username: 'team', password: '3' },
    });
    const images = ['busybox', 'r.example/a', 'r.example/team/a', 'r.example:5000/a', 'r.example.org/a'];
    expect(images.map((image) => userFor(image, secret))).to.deep.equal([
      'hub:1',
      'all:2',
      'team:3',
      undefined,
      undefined,
    ]);
  });

  it('may be of the older type', () => {
    const secret = {
      metadata: {},
      data: { '.dockercfg': btoa(JSON.stringify({ 'r.example': { auth: btoa('u:p') } })) },
    };
    expect(userFor('r.example/a', secret)).to.equal('u:p');
  });

  it('match a star within one label of the host, after a host that is named', () => {
    const hosts = ['*.r.example', 'named.r.example', '*.r.example/team', 'a*-*z.*.example:5000', '[::1]:5000'];
    const secret = pullSecret(Object.fromEntries(hosts.map((host) => [host, { auth: btoa(host) }])));
    const expected = {
      'eu.r.example/a': '*.r.example',
      'eu.r.example/team/a': '*.r.example/team',
      'eu.r.example/teams/a': '*.r.example',
      'named.r.example/team/a': 'named.r.example',
      'ab-yz.q.example:5000/a': 'a*-*z.*.example:5000',
      '[::1]:5000/a': '[::1]:5000',
      'az.q.example:5000/a': undefined,
      'ab-yz.q.example/a': undefined,
      'r.example/a': undefined,
      'a.eu.r.example/a': undefined,
      'eu.r.example.org/a': undefined,
      'eu.r.example:5000/a': undefined,
    };
    for (const [image, user] of Object.entries(expected)) expect(userFor(image, secret), image).to.equal(user);
  });

  it('still count beside a Secret of another type', () => {
    const secrets = [{ metadata: { name: 'opaque' } }, pullSecret({ 'r.example': { auth: btoa('u:p') } })];
    expect(userFor('r.example/a', ...secrets)).to.equal('u:p');
    expect(keychainOf(secrets).ignored).to.deep.equal(['opaque']);
  });
});
