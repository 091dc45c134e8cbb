import { expect } from 'chai';
import { join } from 'node:path';
import { idlers } from './support/catalog.js';
import { cluster, eventually, livesOf } from './support/cluster.js';
import { loadFirstRelease } from './support/images.js';
import { describeInPods } from './support/suite.js';
import { deployWithMirror, echo, echoOf, running, subscribe, weirPods } from './support/weir.js';

describeInPods('A rolling update from the first release', () => {
  const [installed, upgraded, added] = [idlers.slice(0, 3), idlers.slice(3, 5), idlers.slice(5)];

  it('finishes the installs and upgrades under way, and restarts each operator at most once more', async () => {
    const release = await loadFirstRelease();
    await deployWithMirror(join(release, 'deploy'), { images: [{ name: 'weir', newTag: 'first' }] });
    await cluster.kubectl('apply --server-side -k deploy/operatorhub');
    await subscribe(['echo', ...installed, ...upgraded]);
    await running(['echo', ...installed, ...upgraded]);
    await eventually(() => cluster.client.create(echoOf('probe', 'hello'), { dryRun: true }));

    // One more change for each of Weir's pods that comes or goes.
    const changes = [...upgraded.map((name) => [[name], '1.1.0']), ...added.map((name) => [[name]])];
    let [updated, madeMeanwhile] = [false, 0];
    const update = deployWithMirror('deploy').finally(() => (updated = true));
    for (const change of changes) {
      const pods = String(livesOf(await weirPods()));
      await subscribe(...change);
      madeMeanwhile += Number(!updated);
      await eventually(async () => updated || String(livesOf(await weirPods())) !== pods);
    }
    await update;
    await running(upgraded, '1.1.0');
    await running(['echo', ...installed, ...added]);
    await echo('after-update', 'hello');

    expect(madeMeanwhile).to.be.at.least(3);
    expect((await weirPods()).map(({ spec }) => spec.containers[0].image))
      .to.have.length(2)
      .and.not.include('weir:first');
    await eventually(async () => {
      const pods = await cluster.pods('operators', `app in (echo,${idlers})`);
      expect(pods).to.have.length(1 + idlers.length);
      for (const { spec } of pods)
        expect(spec.containers[0].env.map(({ name }) => name)).to.include('OPERATOR_CONDITION_NAME');
    });
    const owners = await cluster.kubectl(
      '-n operators get replicasets -o jsonpath={..metadata.ownerReferences[0].name}',
    );
    const restartsOf = (name) => owners.split(' ').filter((owner) => owner === name).length - 1;
    for (const name of ['echo', ...installed]) expect(restartsOf(name), name).to.equal(1);
    // The first release may have begun these, and then they restart for this one too.
    for (const name of upgraded) expect(restartsOf(name), name).to.be.within(1, 2);
    for (const name of added) expect(restartsOf(name), name).to.be.within(0, 1);
  });
});
