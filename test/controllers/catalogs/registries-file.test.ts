import { expect } from 'chai';
import { renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { followRegistries } from '../../../src/controllers/catalogs/registries-file.js';
import { eventually, VirtualTime } from '../../../src/testing/index.js';
import { folderOf } from '../../olm/catalog/support/fixtures.js';

describe('the registries file of a running controller', () => {
  const pem = (name) => `-----BEGIN CERTIFICATE----- ${name}`;
  const config = (mirror) => `{mirrors: {r.example: [${mirror}]}, hosts: {r.example: {caFile: ca.pem}}}`;

  it('is followed through a swapped link, a renewed CA and a broken edit', async () => {
    const folder = folderOf({
      'one/r.yaml': config('one.example'),
      'one/ca.pem': pem('old'),
      'two/r.yaml': config('two.example'),
      'two/ca.pem': pem('old'),
    });
    const path = (name) => join(folder, name);
    symlinkSync('one', path('data'));
    const [scheduler, seen] = [new VirtualTime(), []];
    const log = { info() {}, warn: (message) => seen.push(message) };
    const { registries, registryChanges } = await followRegistries(path('data/r.yaml'), { log, scheduler });
    expect(registries.mirrors).to.deep.equal({ 'r.example': ['one.example'] });
    const following = registryChanges.subscribe(({ mirrors, hosts }) => {
      seen.push(`${mirrors['r.example']} ${hosts['r.example'].ca.split(' ').at(-1)}`);
    });
    const sees = (count) => eventually(async () => (await scheduler.advance(2000), seen.length >= count));

    symlinkSync('two', path('next'));
    renameSync(path('next'), path('data'));
    await sees(1);
    writeFileSync(path('two/r.yaml'), 'mirror: {}');
    await sees(2);
    writeFileSync(path('two/ca.pem'), pem('new'));
    writeFileSync(path('two/r.yaml'), config('two.example'));
    await sees(3);
    expect(seen).to.have.length(3);
    expect([seen[0], seen[2]]).to.deep.equal(['two.example old', 'two.example new']);
    expect(seen[1]).to.match(/^Cannot read .*"mirror".*; the last good settings stay in use$/);
    following.unsubscribe();
    expect(scheduler.timers).to.equal(0);
  });
});
