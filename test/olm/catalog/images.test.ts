import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pullBundle } from '../../../src/olm/catalog/images.js';
import { fetchBundle, readOrigin } from '../../../src/olm/catalog/source.js';
import { eventually, freePort, run, temporaryFolder } from '../../support/index.js';
import { useCertificate } from './support/certificate.js';
import { bundleFiles, csv, failureOf, packageYaml } from './support/fixtures.js';
import { pullSecret, tarOf, useFronts, useRegistry } from './support/registry.js';

describe('images in a real registry', () => {
  const registry = useRegistry();
  const front = useFronts(registry);
  const tls = useCertificate('registry.example');

  const around = ({ registries = {}, auths = {} } = {}) => ({ registries, secrets: async () => [pullSecret(auths)] });
  const pull = (image, options = {}) => readOrigin({ image, folder: options.folder }, around(options), options.last);
  const packagesOf = async (image, options) => [...(await pull(image, options)).catalog.packages.keys()];
  const layer = (name) => ({ [`configs/${name}/catalog.yaml`]: packageYaml(name) });
  const login = { username: 'user', password: 'hunter2' };
  const basic = `Basic ${btoa('user:hunter2')}`;
  const challenge = (response, header) => response.writeHead(401, { 'www-authenticate': header }).end();

  before(() => registry.push.image('catalog:one', [layer('a')]));

  it('reads a catalog that crane built, from the folder that its label names', async () => {
    const tar = join(temporaryFolder(), 'layer.tar');
    writeFileSync(tar, await tarOf({ 'catalog/a.yaml': packageYaml('a'), 'configs/b.yaml': packageYaml('b') }));
    const image = `${registry.host}/built`;
    await run(registry.programs.crane, ['append', '-f', tar, '-t', image]);
    await run(registry.programs.crane, [
      'mutate',
      image,
      '-l',
      'operators.operatorframework.io.index.configs.v1=/catalog',
    ]);
    const { catalog, digest } = await pull(image);
    expect(digest).to.equal((await run(registry.programs.crane, ['digest', image])).stdout.trim());
    expect((await catalog.packages.get('a').bundles.get('a.v1.0.0').inlined()).csv).to.deep.equal(csv('a', '1.0.0'));
    expect(await packagesOf(image, { folder: '/configs' })).to.deep.equal(['b']);
  });

  it('takes the Linux image of an index, passing over attestations', async () => {
    const entry = async (os, architecture) => {
      const image = await registry.push.image(`multi:${os}`, [layer(os)], { compression: '' });
      return { ...image, platform: { os, architecture } };
    };
    const entries = [await entry('unknown', 'unknown'), await entry('windows', 'amd64'), await entry('linux', 's390x')];
    await registry.push.index('multi:all', entries);
    expect(await packagesOf(`${registry.host}/multi:all`)).to.deep.equal(['linux']);
  });

  it("asks for nothing but the manifest's head until the digest changes", async () => {
    const { host, requests } = await front();
    await registry.push.image('polled', [layer('a')]);
    const last = await pull(`${host}/polled`);
    requests.length = 0;
    expect(await pull(`${host}/polled`, { last })).to.equal(last);
    expect(requests.map(({ method, url }) => `${method} ${url}`)).to.deep.equal(['HEAD /v2/polled/manifests/latest']);
    await registry.push.image('polled', [layer('a'), layer('b')]);
    expect(await packagesOf(`${host}/polled`, { last })).to.deep.equal(['a', 'b']);
  });

  it('polls by GET where HEAD is refused, or tells no digest', async () => {
    for (const status of [405, 200]) {
      const { host, requests } = await front(
        ({ method }, response) => method === 'HEAD' && response.writeHead(status).end(),
      );
      const last = await pull(`${host}/catalog:one`);
      requests.length = 0;
      expect(await pull(`${host}/catalog:one`, { last })).to.equal(last);
      expect(requests.map(({ method }) => method)).to.deep.equal(['HEAD', 'GET']);
    }
  });

  it('downloads a layer once more for all the bundles that it inlines', async () => {
    const { host, requests } = await front();
    await registry.push.image('inlining', [{ 'configs/a': packageYaml('a', ['1.0.0', '2.0.0']), ...layer('b') }]);
    const { packages } = (await pull(`${host}/inlining`)).catalog;
    const [first, ...others] = [...packages.values()].flatMap(({ bundles }) => [...bundles.values()]);
    requests.length = 0;
    const bundles = await Promise.all(others.map((record) => fetchBundle(record, around())));
    bundles.push(await fetchBundle(first, around()));
    expect(bundles.map(({ csv }) => csv.metadata.name)).to.deep.equal(['a.v2.0.0', 'b.v1.0.0', 'a.v1.0.0']);
    expect(requests).to.have.length(1);
  });

  it('gives one reader its bundle when another, whose download it shares, is aborted', async () => {
    const abort = new AbortController();
    let hangs = false;
    const { host, requests } = await front(() => hangs);
    await registry.push.image('shared', [{ 'configs/a': packageYaml('a', ['1.0.0', '2.0.0']) }]);
    const [first, second] = (await pull(`${host}/shared`)).catalog.packages.get('a').bundles.values();
    [hangs, requests.length] = [true, 0];
    const aborted = failureOf(fetchBundle(first, around(), abort.signal));
    const patient = fetchBundle(second, around());
    await eventually(() => requests.length === 1);
    hangs = false;
    abort.abort();
    expect(await aborted).to.match(/aborted/);
    expect((await patient).csv.metadata.name).to.equal('a.v2.0.0');
    expect(requests).to.have.length(2);
  });

  it('passes over a Secret that is no pull secret, and names it if a login is missing', async () => {
    let open = true;
    const { host } = await front(({ url, headers }, response) => {
      if (url.startsWith('/token')) return response.end('{"token":"t"}');
      return !(open && headers.authorization === 'Bearer t') && challenge(response, 'Bearer realm="/token"');
    });
    const secrets = async () => [{ metadata: { name: 'opaque' }, data: { '.dockerconfigjson': btoa('hunter2') } }];
    const read = () => readOrigin({ image: `${host}/catalog:one` }, { registries: {}, secrets });
    expect((await read()).catalog.packages).to.have.keys('a');
    open = false;
    expect(await failureOf(read())).to.match(/correct its login \(Secret opaque has no valid \.dockerconfigjson\)$/);
  });

  for (const scope of ['', ',scope="repository:catalog:pull"']) {
    it(`gets an anonymous token for the host that it is redirected to, which names ${scope ? 'a' : 'no'} scope`, async () => {
      const tokens = await front(({ url }, response) => {
        const known = url === '/token?service=real&scope=repository%3Acatalog%3Apull';
        return response.end(JSON.stringify({ token: known ? 'anonymous' : 'useless' }));
      });
      const real = await front(({ headers }, response) => {
        const header = `Bearer realm="http://${tokens.host}/token",service="real"${scope}`;
        return headers.authorization !== 'Bearer anonymous' && challenge(response, header);
      });
      const vanity = await front(({ url, headers }, response) => {
        if (headers.authorization !== basic) return challenge(response, 'Basic realm="r"');
        return response.writeHead(307, { location: `http://${real.host}${url.replace('vanity', 'catalog')}` }).end();
      });
      const auths = { [vanity.host]: login, [real.host]: login, [tokens.host]: login };
      const last = await pull(`${vanity.host}/vanity:one`, { auths });
      expect(last.catalog.packages).to.have.keys('a');
      expect(await pull(`${vanity.host}/vanity:one`, { auths, last })).to.equal(last);

      const seenBy = ({ requests }) => [...new Set(requests.map(({ authorization }) => authorization))];
      expect(seenBy(vanity)).to.deep.equal([undefined, basic]);
      expect(seenBy(real)).to.deep.equal([undefined, 'Bearer anonymous']);
      expect(tokens.requests.map(({ authorization }) => authorization)).to.deep.equal([undefined, undefined]);
    });
  }

  it('pulls a bundle, and refuses one that is not what the catalog says', async () => {
    await registry.push.image('bundle', [bundleFiles('a', '1.0.0'), { 'bin/sh': { type: 'symlink', linkname: 'x' } }]);
    const record = { name: 'a.v1.0.0', image: `${registry.host}/bundle` };
    expect((await fetchBundle(record, around())).csv).to.deep.equal(csv('a', '1.0.0'));
    expect(await failureOf(fetchBundle({ ...record, name: 'b' }, around()))).to.equal(
      `Cannot read bundle b from ${record.image}: its ClusterServiceVersion is named a.v1.0.0; correct the catalog`,
    );
  });

  it('says what is wrong with an image that is missing, SQLite, or no catalog', async () => {
    const labels = { 'operators.operatorframework.io.index.database.v1': '/database/index.db' };
    await registry.push.image('sqlite', [{ 'database/index.db': '' }], { labels });
    await registry.push.image('plain', [{ 'bin/app': '' }], { labels: null });
    expect(await failureOf(pull(`${registry.host}/catalog:two`))).to.match(/does not have catalog\/manifests\/two$/);
    expect(await failureOf(pull(`${registry.host}/sqlite`))).to.contain('it is a SQLite catalog');
    expect(await failureOf(pull(`${registry.host}/plain`))).to.contain('it holds no catalog files');
  });

  for (const [part, original] of [
    ['manifest', 'schemaVersion'],
    ['configuration', 'amd64'],
    ['layer', '1.0.0'],
  ]) {
    it(`refuses a ${part} that does not match its digest`, async () => {
      const { digest } = await registry.push.image('raw', [layer('a')], { compression: '' });
      const { host } = await front(async (request, response, upstream) => {
        const { body } = await upstream();
        if (body.includes(original)) body.write('2', body.indexOf(original));
        return response.end(body);
      });
      expect(await failureOf(pull(`${host}/raw@${digest}`))).to.match(/sent for sha256:\w+ has another digest$/);
    });
  }

  it('fails when the connection breaks inside a layer, and stops when it is aborted there', async () => {
    const abort = new AbortController();
    for (const interrupt of [(response) => response.destroy(), () => abort.abort()]) {
      const { host } = await front(async (request, response, upstream) => {
        const { body } = await upstream();
        if (body[0] !== 0x1f) return false;
        response
          .writeHead(200, { 'content-length': body.length })
          .write(body.subarray(0, 99), () => interrupt(response));
        return true;
      });
      const failure = await failureOf(readOrigin({ image: `${host}/catalog:one` }, around(), undefined, abort.signal));
      expect(failure).to.match(/aborted/);
    }
  });

  it('trades its login for a token, and for another when that one expires', async () => {
    let issued = 0;
    const tokens = await front((request, response) => {
      if (request.headers.authorization !== basic) return response.writeHead(403).end();
      return response.end(JSON.stringify({ access_token: `t${++issued}` }));
    });
    let valid = 'Bearer t1';
    const { host, requests } = await front((request, response) => {
      const header = `Bearer realm="http://${tokens.host}/token",service="a&b"`;
      return request.headers.authorization !== valid && challenge(response, header);
    });
    expect(await failureOf(pull(`${host}/catalog:one`))).to.contain('answered 403; name a pull secret');
    const auths = { [`${host}/catalog`]: { ...login, password: 'stale' }, [host]: login };
    const { catalog } = await pull(`${host}/catalog:one`, { auths });
    expect(tokens.requests.at(-1).url).to.equal('/token?service=a%26b&scope=repository%3Acatalog%3Apull');
    valid = 'Bearer t2';
    await catalog.packages.get('a').bundles.get('a.v1.0.0').inlined();
    expect(issued).to.equal(2);
    expect(requests.map(({ authorization }) => authorization)).not.to.include(basic);
  });

  it('sends no login to the storage that a registry redirects to, even if that asks for one', async () => {
    let asking = false;
    const storage = await front(
      (request, response) => asking && challenge(response, `Bearer realm="http://${storage.host}"`),
    );
    const { host } = await front((request, response) => {
      if (request.headers.authorization !== basic) return challenge(response, 'Basic realm="r"');
      const location = `http://${storage.host}${request.url}`;
      return request.url.includes('/blobs/') && response.writeHead(307, { location }).end();
    });
    const options = { auths: { [host]: login } };
    expect(await packagesOf(`${host}/catalog:one`, options)).to.deep.equal(['a']);
    asking = true;
    expect(await failureOf(pull(`${host}/catalog:one`, options))).to.contain(
      `${storage.host} answered 401; no login follows the redirect`,
    );
    expect(storage.requests.map(({ authorization }) => authorization)).to.deep.equal(Array(4).fill(undefined));
  });

  it("tries mirrors in order, and gives none of them the origin's login", async () => {
    const origin = await front();
    const locked = await front((request, response) => challenge(response, 'Basic realm="r"'));
    const mirrors = { [`${origin.host}/team`]: [`127.0.0.1:${await freePort()}`, locked.host, registry.host] };
    const options = { registries: { mirrors }, auths: { [origin.host]: login } };
    expect(await packagesOf(`${origin.host}/team/catalog:one`, options)).to.deep.equal(['a']);
    expect(locked.requests).to.deep.equal([
      { method: 'GET', url: '/v2/catalog/manifests/one', authorization: undefined },
    ]);
    expect(origin.requests).to.deep.equal([]);
  });

  it('reads the same digest from the next mirror if one lacks a layer, but not if the image is at fault', async () => {
    await registry.push.image('zstd', [layer('a')], { compression: '+zstd' });
    let lacking = true;
    const first = await front(async (request, response, upstream) => {
      return lacking && (await upstream()).body[0] === 0x1f && response.writeHead(404).end();
    });
    const second = await front();
    const through = (...hosts) => ({ registries: { mirrors: { [first.host]: hosts } } });
    const image = `${first.host}/catalog:one`;
    expect(await packagesOf(image, through(first.host, second.host))).to.deep.equal(['a']);
    expect(second.requests.splice(0).filter(({ url }) => !url.includes('/sha256:'))).to.deep.equal([]);
    expect((await failureOf(pull(image, through(first.host, first.host)))).match(/does not have/g)).to.have.length(2);
    lacking = false;
    expect(await failureOf(pull(`${first.host}/zstd`, through(first.host, second.host)))).to.contain('not supported');
    expect(second.requests).to.deep.equal([]);
  });

  it('trusts a private CA only where it is named, and never drops TLS by itself', async () => {
    const plain = await front();
    let intercept = () => false;
    const { host } = await front(
      (request, response) => intercept(response),
      (listener) => createTlsServer(tls, listener),
    );
    const image = `${host}/catalog:one`;
    const options = { registries: { hosts: { [host]: { ca: tls.cert } } }, auths: { [host]: login } };
    const untrusting = { registries: { hosts: { [host]: { plainHttp: false }, [plain.host]: { plainHttp: false } } } };
    expect(await packagesOf(image, options)).to.deep.equal(['a']);
    expect(await failureOf(pull(image, untrusting))).to.match(/self.signed certificate/);
    expect(await failureOf(pull(`${plain.host}/catalog:one`, untrusting))).to.contain('does not speak TLS');

    intercept = (response) => response.writeHead(302, { location: `http://${plain.host}/` }).end();
    expect(await failureOf(pull(image, options))).to.contain('not listed as a plain-HTTP host');
    intercept = (response) => challenge(response, `Bearer realm="http://${plain.host}/token"`);
    expect(await failureOf(pull(image, options))).to.contain('asks for a login over plain HTTP');
    expect(plain.requests).to.deep.equal([]);
  });

  describe('behind a proxy', () => {
    const environment = process.env;
    afterEach(() => (process.env = environment));

    it('gives up on a silent tunnel, as on a silent registry', async () => {
      const silent = await front(() => true);
      const tunnels = [];
      silent.server.on('connect', (request, socket) => tunnels.push(socket.on('error', () => {})));
      process.env = { HTTPS_PROXY: silent.host };
      for (const host of [silent.host, 'registry.example']) {
        const failure = await failureOf(pullBundle(`${host}/a`, 'a', { registries: {}, idleTimeout: 200 }));
        expect(failure).to.equal(`${host} was silent for 0.2 s`);
      }
      tunnels.forEach((socket) => socket.destroy());
    });

    it('goes through it for every host but loopback', async () => {
      const secure = await front(undefined, (listener) => createTlsServer(tls, listener));
      const proxy = await front();
      const tunnels = [];
      proxy.server.on('connect', (request, socket) => {
        tunnels.push(request.url);
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        const upstream = connect(Number(secure.host.split(':')[1]), '127.0.0.1');
        socket
          .on('error', () => {})
          .pipe(upstream.on('error', () => {}))
          .pipe(socket);
      });
      process.env = { HTTPS_PROXY: proxy.host, HTTP_PROXY: `http://${proxy.host}` };
      const hosts = { 'registry.example': { ca: tls.cert }, 'plain.example': { plainHttp: true } };

      expect(await packagesOf(`${registry.host}/catalog:one`)).to.deep.equal(['a']);
      expect(proxy.requests).to.deep.equal([]);
      expect(await packagesOf('registry.example/catalog:one', { registries: { hosts } })).to.deep.equal(['a']);
      await eventually(() => expect(tunnels).to.include('registry.example:443'));
      expect(await packagesOf('plain.example/catalog:one', { registries: { hosts } })).to.deep.equal(['a']);
      expect(proxy.requests[0].url).to.equal('http://plain.example/v2/catalog/manifests/one');
    });
  });
});
