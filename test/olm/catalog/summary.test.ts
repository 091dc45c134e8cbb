import { expect } from 'chai';
import { printYaml } from '../../../src/formats/documents.js';
import { readFileBased } from '../../../src/olm/catalog/file-based.js';
import { queryCatalog } from '../../../src/olm/catalog/grpc/catalog.js';
import { failureOf, packageDocuments, treeOf } from './support/fixtures.js';
import { messagesOf, serveRegistry } from './support/grpc-server.js';

const bundlesOf = (catalog) => [...catalog.packages.get('p').bundles.values()];
const read = async (documents) => bundlesOf(await readFileBased(treeOf({ 'c.yaml': printYaml(documents) })));
const summarized = (bundles) => bundles.filter(({ summary }) => summary).map(({ version }) => version);

describe('the summary of a bundle', () => {
  const documents = packageDocuments('p', ['1.0.0', '2.0.0']);

  it('is kept for heads alone, whether channels come before or after bundles', async () => {
    for (const order of [documents, documents.toReversed()]) expect(summarized(await read(order))).to.eql(['2.0.0']);
    const [, head] = await read(documents);
    expect((await head.summary()).description).to.include({ displayName: 'p', version: '2.0.0' });
  });

  it('comes from olm.csv.metadata, less what is malformed', async () => {
    const owned = [{ name: 'things.example.com', version: 'v1', kind: 'Thing' }];
    const value = {
      displayName: 'P',
      keywords: 'not a list',
      labels: { tier: 'gold' },
      annotations: { capabilities: 'Basic Install', certified: false },
      crdDescriptions: { owned: [{ ...owned[0], specDescriptors: [] }] },
    };
    const listed = packageDocuments('p', ['1.0.0'], { image: 'i', properties: [{ type: 'olm.csv.metadata', value }] });
    listed[2].relatedImages = [{ name: '', image: 'b' }, { image: 'a' }];
    expect(await (await read(listed))[0].summary()).to.eql({
      labels: { tier: 'gold' },
      description: {
        displayName: 'P',
        annotations: { capabilities: 'Basic Install' },
        customresourcedefinitions: { owned },
        relatedImages: ['a', 'b'],
      },
    });
  });

  it('is asked of a gRPC server only when it is wanted, and only once', async () => {
    const server = await serveRegistry(messagesOf(documents));
    const load = async () => bundlesOf((await queryCatalog(server.address)).catalog);
    const [asked, unasked] = [await load(), await load()];
    await asked[1].summary();
    server.stop();
    expect(summarized(asked)).to.eql(['2.0.0']);
    expect((await asked[1].summary()).description.displayName).to.equal('p');
    expect(await failureOf(unasked[1].summary())).to.match(/UNAVAILABLE/);
  });
});
