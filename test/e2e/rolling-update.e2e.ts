import { expect } from 'chai';
import { join } from 'node:path';
import { idlers } from './support/catalog.js';
import { cluster, eventually, livesOf } from './support/cluster.js';
import { loadFirstRelease } from './support/images.js';
import { describeInPods } from './support/suite.js';
import { deployWithMirror, echo, echoOf, running, subscribe, weirPods } from './support/weir.js';

describeInPods('A rolling update from the first release', () => {
  const [installed, upgraded, added] = [idlers.slice(0, 3), idlers.slice(3, 5), idlers.slice(5)];

  it('finishes the installs and upgrades under way, and restarts no other operator', async () => {
    const release = await loadFirstRelease();
    await deployWithMirror(join(release, 'deploy'), { images: [{ name: 'weir', newTag: 'first' }] });
    await cluster.kubectl('apply --server-side -k deploy/operatorhub');
    await subscribe(['echo', ...installed, ...upgraded]);
    await running(['echo', ...installed, ...upgraded]);
    await eventually(() => cluster.client.create(echoOf('probe', 'hello'), { dryRun: true }));
    const untouched = async () => livesOf(await cluster.pods('operators', `app in (echo,${installed})`));
    const before = await untouched();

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
    expect(await untouched()).to.eql(before);
    const replicaSets = await cluster.kubectl(
      '-n operators get replicasets -o jsonpath={..metadata.ownerReferences[0].name}',
    );
    expect(replicaSets.split(' ').sort()).to.eql(['echo', ...idlers, ...upgraded].sort());
  });
});
