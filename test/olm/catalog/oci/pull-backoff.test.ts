import { expect } from 'chai';
import { PullBackoff } from '../../../../src/olm/catalog/oci/pull-backoff.js';
import { fetchBundle, readOrigin } from '../../../../src/olm/catalog/source.js';
import { bundleFiles, failureOf, packageYaml } from '../support/fixtures.js';
import { tarOf, useFronts, useRegistry } from '../support/registry.js';

describe('a pull that has failed', () => {
  const registry = useRegistry();
  const front = useFronts(registry);
  const good = [{ 'configs/a.yaml': packageYaml('a') }];
  const start = Date.parse('2030-01-01T00:00:00Z');
  const day = 86_400_000;
  let now, access;
  const pull = (image, last = undefined) => readOrigin({ image }, access, last);
  const methodsOf = (requests) => requests.splice(0).map(({ method }) => method);

  before(() => registry.push.image('good', good));
  beforeEach(() => {
    now = start;
    access = { registries: {}, backoff: new PullBackoff(() => now), secrets: async () => [] };
  });

  for (const [status, retryAfter, seconds] of [
    [429, '120', 120],
    [503, 'Tue, 01 Jan 2030 00:05:00 GMT', 300],
    [429, '99999999', 3600],
  ]) {
    it(`leaves the registry alone for ${seconds} s after ${status} with Retry-After: ${retryAfter}`, async () => {
      let throttling = false;
      const { host, requests } = await front((request, response) => {
        return throttling && response.writeHead(status, { 'retry-after': retryAfter }).end();
      });
      const last = await pull(`${host}/good`);
      [throttling, requests.length] = [true, 0];
      expect(await failureOf(pull(`${host}/good`, last))).to.contain(`answered ${status}`);
      throttling = false;
      now += seconds * 1000 - 1;
      expect(await failureOf(pull(`${host}/good`, last))).to.contain('Retry-After');
      expect(await failureOf(fetchBundle({ name: 'a', image: `${host}/bundle` }, access))).to.contain('Retry-After');
      expect(methodsOf(requests)).to.deep.equal(['HEAD']);
      now++;
      expect(await pull(`${host}/good`, last)).to.equal(last);
    });
  }

  it('obeys a token service too, goes on to the next mirror, and takes no pause from nonsense', async () => {
    for (const [retryAfter, asked] of [
      ['60', 2],
      ['soon', 4],
    ]) {
      const { host, requests } = await front(({ url }, response) => {
        if (url.startsWith('/token')) return response.writeHead(429, { 'retry-after': retryAfter }).end();
        return response.writeHead(401, { 'www-authenticate': 'Bearer realm="/token"' }).end();
      });
      access.registries = { mirrors: { [host]: [host, registry.host] } };
      for (let round = 0; round < 2; round++) expect((await pull(`${host}/good`)).catalog.packages).to.have.keys('a');
      expect(requests).to.have.length(asked);
    }
  });

  const sqlite = { 'operators.operatorframework.io.index.database.v1': '/index.db' };
  const unreadable = {
    'holds no catalog': async () => [[{ other: '' }]],
    'holds broken text': async () => [[{ 'configs/a': 'a: [' }]],
    'holds a link': async () => [[{ 'configs/a': { type: 'symlink', linkname: 'b' } }]],
    'has a truncated archive': async () => [[(await tarOf(good[0])).subarray(0, 600)]],
    'has zstd layers': async () => [good, { compression: '+zstd' }],
    'is a SQLite catalog': async () => [good, { labels: sqlite }],
  };
  for (const [fault, contentOf] of Object.entries(unreadable)) {
    it(`is not repeated for an image that ${fault}, until its digest changes`, async () => {
      const { host, requests } = await front();
      await registry.push.image('bad', ...(await contentOf()));
      const failure = await failureOf(pull(`${host}/bad`));
      requests.length = 0;
      now += 365 * day;
      expect(await failureOf(pull(`${host}/bad`)))
        .to.equal(failure)
        .and.contain('Cannot read image');
      expect(methodsOf(requests)).to.deep.equal(['HEAD']);
      await registry.push.image('bad', good);
      expect((await pull(`${host}/bad`)).catalog.packages).to.have.keys('a');
    });
  }

  it('is not repeated for a bundle that is too large or is another, which still does for its own name', async () => {
    const { host, requests } = await front();
    await registry.push.image('large', [{ 'manifests/a.yaml': Buffer.alloc(33 * 2 ** 20) }]);
    await registry.push.image('other', [bundleFiles('b', '1.0.0')]);
    for (const [image, fault] of [
      ['large', 'limit of 32 MiB'],
      ['other', 'is named b.v1.0.0'],
    ]) {
      for (let round = 0; round < 2; round++, now += day) {
        requests.length = 0;
        expect(await failureOf(fetchBundle({ name: 'a', image: `${host}/${image}` }, access))).to.contain(fault);
      }
      expect(methodsOf(requests)).to.deep.equal(['HEAD']);
    }
    expect((await fetchBundle({ name: 'b.v1.0.0', image: `${host}/other` }, access)).objects).to.deep.equal([]);
  });

  const damages = {
    'cut off': (response, body) => response.writeHead(200).write(body.subarray(0, 50), () => response.destroy()),
    replaced: (response) => response.end('<html>'),
    'replaced by more': (response) => response.end(Buffer.alloc(2 ** 20)),
    missing: (response) => response.writeHead(404).end(),
  };
  for (const [how, damage] of Object.entries(damages)) {
    it(`is repeated ever less often while a layer is ${how}, and at least hourly`, async () => {
      let [damaged, downloads] = [true, 0];
      const { host } = await front(async (request, response, upstream) => {
        const { body } = await upstream();
        if (!damaged || body[0] !== 0x1f) return false;
        downloads++;
        damage(response, body);
        return true;
      });
      for (let minute = 0; minute < 20; minute++, now += 60_000) await failureOf(pull(`${host}/good`));
      // Minutes 0 to 7, and then after waits of 64, 128 and 256 seconds.
      expect(downloads).to.equal(11);
      damaged = false;
      now += 3_600_000;
      expect((await pull(`${host}/good`)).catalog.packages).to.have.keys('a');
    });
  }
});
