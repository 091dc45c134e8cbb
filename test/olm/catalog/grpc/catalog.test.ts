import { expect } from 'chai';
import { firstValueFrom } from 'rxjs';
import { printYaml } from '../../../../src/formats/documents.js';
import { readFileBased } from '../../../../src/olm/catalog/file-based.js';
import { queryCatalog } from '../../../../src/olm/catalog/grpc/catalog.js';
import { connectionLost } from '../../../../src/olm/catalog/grpc/client.js';
import { freePort } from '../../../../src/testing/loopback.js';
import { csv, failureOf, packageDocuments, treeOf } from '../support/fixtures.js';
import { messagesOf, serveRegistry } from '../support/grpc-server.js';

describe('a catalog over gRPC', () => {
  let server;
  const serve = async (messages) => (server = await serveRegistry(messages)).address;
  afterEach(() => server?.stop());

  it('has the same graph as the files behind it', async () => {
    const properties = [
      { type: 'olm.gvk', value: { group: 'a.example', version: 'v1', kind: 'A' } },
      { type: 'olm.gvk.required', value: { group: 'b.example', version: 'v1', kind: 'B' } },
      { type: 'olm.package.required', value: { packageName: 'b', versionRange: '>1.0.0' } },
      { type: 'olm.constraint', value: { cel: { rule: 'true' } } },
    ];
    const documents = packageDocuments('a', ['1.0.0', '2.0.0'], { image: 'r/a', properties });
    Object.assign(documents[1].entries[1], { skips: ['a.v1.5.0'], skipRange: '<1.0.0' });
    documents.push({ ...documents[1], name: 'fast', entries: [{ name: 'a.v2.0.0' }] });
    const { catalog } = await queryCatalog(await serve(messagesOf(documents)));
    const fromFiles = await readFileBased(treeOf({ f: printYaml(documents) }));
    for (const { packages } of [catalog, fromFiles]) delete packages.get('a').bundles.get('a.v2.0.0').summary;
    expect(catalog).to.deep.equal(fromFiles);
  });

  it('fetches the manifests of a bundle that has no image, wherever the server puts the CSV', async () => {
    const messages = messagesOf(packageDocuments('a', ['1.0.0', '2.0.0']));
    messages.bundles[1].csvJson = messages.bundles[1].object.pop();
    const { bundles } = (await queryCatalog(await serve(messages))).catalog.packages.get('a');
    expect((await bundles.get('a.v1.0.0').inlined()).csv).to.deep.equal(csv('a', '1.0.0'));
    expect((await bundles.get('a.v2.0.0').inlined()).csv).to.deep.equal(csv('a', '2.0.0'));
  });

  it('carries deprecations', async () => {
    const messages = messagesOf(packageDocuments('a'));
    messages.packages[0].deprecation = { message: 'package' };
    messages.packages[0].channels[0].deprecation = { message: 'channel' };
    messages.bundles[0].deprecation = { message: 'bundle' };
    const { deprecation, channels, bundles } = (await queryCatalog(await serve(messages))).catalog.packages.get('a');
    const found = [deprecation, channels.get('stable').deprecation, bundles.get('a.v1.0.0').deprecation];
    expect(found).to.deep.equal(['package', 'channel', 'bundle']);
  });

  it('merges an entry that is sent once for each edge', async () => {
    const messages = messagesOf(packageDocuments('a', ['1.0.0', '2.0.0']));
    messages.bundles.push({ ...messages.bundles[1], replaces: 'a.v1.5.0' });
    const { channels } = (await queryCatalog(await serve(messages))).catalog.packages.get('a');
    expect(channels.get('stable').entries[1]).to.deep.equal({
      name: 'a.v2.0.0',
      replaces: 'a.v1.0.0',
      skips: ['a.v1.5.0'],
    });
  });

  it('loses only the packages that are broken', async () => {
    const messages = messagesOf(
      ['undescribed', 'garbled', 'unversioned', 'good'].flatMap((name) => packageDocuments(name)),
    );
    messages.packages.shift();
    messages.bundles[1].properties.push({ type: 'olm.gvk', value: '{' });
    messages.bundles[2].version = '';
    const { packages, broken } = (await queryCatalog(await serve(messages))).catalog;
    expect(packages).to.have.keys('good');
    expect(broken.get('undescribed')).to.equal('the server cannot describe it (not found)');
    expect(broken.get('garbled')).to.equal('property olm.gvk of bundle garbled.v1.0.0 is not JSON');
    expect(broken.get('unversioned')).to.contain('expected a semantic version');
  });

  it('is the same revision until the server says something else', async () => {
    const messages = messagesOf(packageDocuments('a'));
    const address = await serve(messages);
    const first = await queryCatalog(address);
    expect(await queryCatalog(address, first)).to.equal(first);
    messages.packages[0].deprecation = { message: 'old' };
    expect((await queryCatalog(address, first)).catalog.packages.get('a').deprecation).to.equal('old');
  });

  it('fails when nothing listens, and on an address that is not a host and a port', async () => {
    expect(await failureOf(queryCatalog(`127.0.0.1:${await freePort()}`))).to.contain('ECONNREFUSED');
    expect(await failureOf(queryCatalog('unix:./absent.sock'))).to.equal('an address has the form host:port');
  });

  it('tells when its server goes away', async () => {
    const address = await serve(messagesOf(packageDocuments('a')));
    let lost = false;
    const waiting = firstValueFrom(connectionLost(address)).then(() => (lost = true));
    await queryCatalog(address);
    expect(lost).to.equal(false);
    server.stop();
    expect(await waiting).to.equal(true);
  });
});
