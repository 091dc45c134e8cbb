import { expect } from 'chai';
import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { imageTree } from '../../../../src/olm/catalog/oci/layers.js';
import { failureOf } from '../support/fixtures.js';
import { tarOf } from '../support/registry.js';

/** Layers are given from the base up. */
async function imageOf(...contents) {
  const blobs = await Promise.all(contents.map(async (entries) => gzipSync(await tarOf(entries))));
  const layers = blobs.map(({ length }, index) => ({ mediaType: 'tar+gzip', digest: String(index), size: length }));
  const fetched = [];
  const blob = (digest) => (fetched.push(digest), [blobs[digest]]);
  return { layers, repository: { blob }, fetched, blobs };
}

async function contentsOf(tree, options = {}) {
  const files = {};
  for await (const { path, content } of tree(options)) files[path] = String(await buffer(content));
  return files;
}

const configsOf = (image, limit = 2 ** 20) => contentsOf(imageTree(image, '/configs', limit));

describe('the layers of an image', () => {
  it('show the topmost version of each file under the folder', async () => {
    const image = await imageOf(
      { 'configs/a': 'old', 'configs/b': 'kept', 'configs2/c': 'beside', 'bin/opm': 'outside' },
      { './configs/': { type: 'directory' }, './configs/a': 'new', '/configs/d/e': 'deep' },
    );
    expect(await configsOf(image)).to.deep.equal({ a: 'new', b: 'kept', 'd/e': 'deep' });
  });

  it('hide what a whiteout removes from below, but not what its own layer or a later one adds', async () => {
    const image = await imageOf(
      {
        'configs/file': '1',
        'configs/dir/x': '1',
        'configs/opaque/x': '1',
        'configs/back': '1',
        'configs/was-dir/x': '1',
      },
      {
        'configs/.wh.file': '',
        'configs/.wh.dir': '',
        'configs/.wh.back': '',
        'configs/opaque/.wh..wh..opq': '',
        'configs/opaque/y': '2',
        'configs/was-dir': '2',
      },
      { 'configs/back': '3' },
    );
    expect(await configsOf(image)).to.deep.equal({ back: '3', 'opaque/y': '2', 'was-dir': '2' });
  });

  it('are not fetched below the one that replaces the whole folder', async () => {
    const image = await imageOf({ 'configs/old': '1' }, { 'configs/.wh..wh..opq': '', 'configs/new': '2' });
    expect(await configsOf(image)).to.deep.equal({ new: '2' });
    expect(image.fetched).to.deep.equal(['1']);
  });

  it('give one file again from its own layer alone', async () => {
    const image = await imageOf({ 'configs/a': '0' }, { 'configs/a': '1', 'configs/b': '1' }, { 'configs/c': '2' });
    const tree = imageTree(image, 'configs/', 2 ** 20);
    await contentsOf(tree);
    image.fetched.length = 0;
    expect(await contentsOf(tree, { only: 'a' })).to.deep.equal({ a: '1' });
    expect(image.fetched).to.deep.equal(['1']);
  });

  it('are kept for the next file only if they arrived, and fit in memory', async () => {
    const image = await imageOf({ 'configs/a': '1' }, { 'configs/b': '2' });
    image.layers[0].size = 49 * 2 ** 20;
    const tree = imageTree(image, '/configs', 2 ** 30);
    await contentsOf(tree);
    const { blob } = image.repository;
    image.repository.blob = async function* () {
      yield await Promise.reject(new Error('down'));
    };
    expect(await failureOf(contentsOf(tree, { only: 'b' }))).to.equal('down');
    image.repository.blob = blob;
    image.fetched.length = 0;
    for (const only of 'abab') expect(await contentsOf(tree, { only })).to.have.keys(only);
    expect(image.fetched).to.deep.equal(['0', '1', '0']);
  });

  it('go on after a file that was read only in part', async () => {
    const image = await imageOf({ 'configs/a': randomBytes(500_000), 'configs/b': 'b' });
    const paths = [];
    for await (const { path, content } of imageTree(image, '/configs', 2 ** 20)({})) {
      for await (const chunk of content) if (chunk) break;
      paths.push(path);
    }
    expect(paths).to.deep.equal(['a', 'b']);
  });

  it('take a name that climbs out of the folder for what it is, and follow no link', async () => {
    expect(await configsOf(await imageOf({ 'configs/../../x': '1', '../configs/a': '2' }))).to.deep.equal({ a: '2' });
    const linked = await imageOf({ 'configs/a': { type: 'symlink', linkname: '../b' } });
    expect(await failureOf(configsOf(linked))).to.contain('it is a symlink');
  });

  it('are refused past the limit, packed or unpacked', async () => {
    const packed = await imageOf({ x: randomBytes(2 ** 20) });
    expect(await failureOf(configsOf(packed))).to.equal('the image is larger than the limit of 1 MiB');
    expect(packed.fetched).to.deep.equal([]);
    for (const name of ['outside', 'configs/inside']) {
      const bomb = await imageOf({ [name]: Buffer.alloc(2 ** 21) });
      expect(await failureOf(configsOf(bomb))).to.equal('the unpacked image is larger than the limit of 1 MiB');
    }
  });

  it('fail when a layer is cut short, or is of an unknown type', async () => {
    const image = await imageOf({ 'configs/a': randomBytes(200_000) });
    image.blobs[0] = image.blobs[0].subarray(0, 100_000);
    expect(await failureOf(configsOf(image))).to.equal('unexpected end of file');
    image.layers[0].mediaType = 'tar+zstd';
    expect(await failureOf(configsOf(image))).to.contain('layers of type tar+zstd are not supported');
  });
});
