import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CacheLookup, ConfigMap, Manager, observer, RetryQueue, toKey } from '../../src/index.js';
import { cacheOf, RecordingClient } from '../../src/testing/index.js';
import { configMap } from '../runtime/support.js';
import { root, run, temporaryFolder } from '../support/index.js';

describe('a mistake in wiring names its fix', () => {
  it('to the compiler', async function () {
    this.timeout(300_000);
    const mistakes = {
      'maps.to(queue)': 'End the operators with toKey()',
      'maps.to(queue, weir.generationChanged())': 'End the operators with toKey()',
      'maps.to(reconciler)': 'Put .to(queue, toKey()).to(new CacheLookup(informer.cache)) before it',
      'queue.to(reconciler)': 'Put .to(new CacheLookup(informer.cache)) before it',
      'new weir.CacheLookup(maps.cache).to(queue)': 'keyOf(object.metadata)',
      'queue.to(async () => {})': 'Wrap the function: .to(observer(name, handler))',
      'queue.to(maps)': 'A source, such as an informer, has no input',
      "weir.step('a', () => weir.requeueAfter(5))": 'return the outcome from an observer or a Subject',
      "manager.client.patch(weir.Pod, { name: 'a' }, { status: { phsae: '' } })": "Did you mean to write 'phase'?",
    };
    const folder = temporaryFolder();
    const start = `import * as weir from 'kube-weir'; const manager = new weir.Manager(), maps = manager.informer(weir.ConfigMap),
      queue = new weir.RetryQueue('maps'), reconciler = weir.observer(weir.ConfigMap, () => {});`;
    writeFileSync(join(folder, 'main.mts'), [start, ...Object.keys(mistakes).map((line) => `${line};`)].join('\n'));
    const compilerOptions = {
      noEmit: true,
      declaration: false,
      rootDir: '/',
      typeRoots: [join(root, 'node_modules/@types')],
    };
    writeFileSync(
      join(folder, 'tsconfig.json'),
      JSON.stringify({ extends: join(root, 'tsconfig.json'), compilerOptions, include: ['*'] }),
    );
    const { stdout } = await run(process.execPath, ['node_modules/typescript/bin/tsc', '-p', folder]);
    const errors = stdout.split(/^(?=\S)/m);
    expect(errors, stdout).to.have.length(Object.keys(mistakes).length);
    Object.values(mistakes).forEach((fix, index) =>
      expect(errors[index]).to.include(fix).and.not.include('matcher, handler'),
    );
  });

  it('in a program that no compiler has checked', async () => {
    const manager = new Manager({ client: new RecordingClient(), log: 'silent' });
    const [maps, queue, sink] = [manager.informer(ConfigMap), new RetryQueue('maps'), observer('sink', () => {})];
    expect(() => queue.to(() => {})).to.throw('An edge from "maps" has to end in a vertex. Wrap the function');
    expect(() => queue.to(maps)).to.throw('A source, such as an informer, has no input');
    expect(() => queue.to(sink, sink)).to.throw('For a second target, call .to again');
    expect(() => maps.to(queue, toKey)).to.throw('Write toKey().');
    expect(() => new CacheLookup(maps)).to.throw('Write new CacheLookup(informer.cache)');
    const change = { type: 'added', object: configMap('a', 'b') };
    for (const vertex of [queue, new CacheLookup(cacheOf())]) {
      expect((await vertex.notify(change)).error.message).to.include('Write informer.to(queue, toKey())');
      expect((await vertex.notify(change.object)).error.message).to.include('Use keyOf(object.metadata)');
    }
    maps.to(queue, toKey());
    expect(await manager.start().catch(String)).to.include('"maps" leads nowhere (follow it with .to(new CacheLookup(');
  });
});
