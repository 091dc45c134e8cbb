import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { listenOnLoopback } from '../../../../src/testing/loopback.js';
import { crane, eventually, freePort, start, temporaryFolder, usePrograms } from '../../../support/index.js';

const catalogLabels = { 'operators.operatorframework.io.index.configs.v1': '/configs' };
export const sha256 = (bytes) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;

/** A value is a file's content, or the tar header of any other entry. */
export function tarOf(entries) {
  const tar = pack();
  for (const [name, value] of Object.entries(entries)) {
    if (typeof value === 'string' || Buffer.isBuffer(value)) tar.entry({ name }, value);
    else tar.entry({ name, ...value });
  }
  tar.finalize();
  return buffer(tar);
}

/** Pushes to a real registry. Its own client would not build the odd images that some tests need. */
export function pusherTo(host, headers = {}) {
  const send = async (method, url, body = undefined, type = 'application/octet-stream') => {
    const response = await fetch(new URL(url, `http://${host}`), {
      method,
      body,
      headers: { ...headers, 'content-type': type },
    });
    if (!response.ok) throw new Error(`${method} ${url}: ${response.status} ${await response.text()}`);
    return response;
  };
  const blob = async (repository, mediaType, bytes) => {
    const upload = (await send('POST', `/v2/${repository}/blobs/uploads/`)).headers.get('location');
    await send('PUT', `${upload}${upload.includes('?') ? '&' : '?'}digest=${sha256(bytes)}`, bytes);
    return { mediaType, digest: sha256(bytes), size: bytes.length };
  };
  const manifest = async (name, content) => {
    const [repository, tag = 'latest'] = name.split(':');
    const body = JSON.stringify({ schemaVersion: 2, ...content });
    await send('PUT', `/v2/${repository}/manifests/${tag}`, body, content.mediaType);
    return { mediaType: content.mediaType, digest: sha256(body), size: body.length };
  };
  return {
    /** Layers are given from the base up. */
    async image(name, layers, { labels = catalogLabels, compression = '+gzip' } = {}) {
      const [repository] = name.split(':');
      const config = Buffer.from(JSON.stringify({ os: 'linux', architecture: 'amd64', config: { Labels: labels } }));
      const layer = async (entries) => {
        const tar = Buffer.isBuffer(entries) ? entries : await tarOf(entries);
        const type = `application/vnd.oci.image.layer.v1.tar${compression}`;
        return blob(repository, type, compression === '+gzip' ? gzipSync(tar, { level: 1 }) : tar);
      };
      return manifest(name, {
        mediaType: 'application/vnd.oci.image.manifest.v1+json',
        config: await blob(repository, 'application/vnd.oci.image.config.v1+json', config),
        layers: await Promise.all(layers.map(layer)),
      });
    },
    index: (name, manifests) => manifest(name, { mediaType: 'application/vnd.oci.image.index.v1+json', manifests }),
  };
}

/** Gives the enclosing suite crane's registry, on loopback. */
export function useRegistry() {
  const programs = usePrograms(crane);
  const registry = { host: '', programs, push: pusherTo('') };
  let server;
  before(async () => {
    registry.host = `127.0.0.1:${await freePort()}`;
    registry.push = pusherTo(registry.host);
    const disk = join(temporaryFolder(), '.');
    server = start(programs.crane, ['registry', 'serve', '--address', registry.host, '--disk', disk]);
    await eventually(async () => (await fetch(`http://${registry.host}/v2/`)).ok);
  });
  after(() => server?.stop('SIGKILL'));
  return registry;
}

/**
 * Gives each test servers to put in front of a registry. A server records its requests and forwards those that
 * `intercept` does not answer.
 */
export function useFronts(registry) {
  const servers = [];
  afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

  return async function front(intercept = () => false, create = createServer) {
    const requests = [];
    const server = create(async (request, response) => {
      requests.push({ method: request.method, url: request.url, authorization: request.headers.authorization });
      const upstream = async () => {
        const { pathname } = new URL(request.url, 'http://front');
        const reply = await fetch(`http://${registry.host}${pathname}`, {
          method: request.method,
          headers: { accept: request.headers.accept },
        });
        const body = Buffer.from(await reply.arrayBuffer());
        return { status: reply.status, headers: Object.fromEntries(reply.headers), body };
      };
      if (await intercept(request, response, upstream)) return;
      const { status, headers, body } = await upstream();
      response.writeHead(status, headers).end(body);
    });
    servers.push(server);
    return { host: `127.0.0.1:${await listenOnLoopback(server)}`, requests, server };
  };
}

/** Options that send the suite's pulls from these registries to a loopback one that has nothing. */
export function useEmptyMirror(...hosts) {
  const options = { registriesConfig: '' };
  const server = createServer((request, response) => response.writeHead(404).end());
  before(async () => {
    const mirror = `127.0.0.1:${await listenOnLoopback(server)}`;
    options.registriesConfig = join(temporaryFolder(), 'registries.json');
    const mirrors = Object.fromEntries(hosts.map((host) => [host, [mirror]]));
    writeFileSync(options.registriesConfig, JSON.stringify({ mirrors }));
  });
  after(() => server.close().closeAllConnections());
  return options;
}

export function pullSecret(auths, name = 'pull') {
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'kubernetes.io/dockerconfigjson',
    metadata: { name },
    data: { '.dockerconfigjson': Buffer.from(JSON.stringify({ auths })).toString('base64') },
  };
}
