import { expect } from 'chai';
import { bundle } from '../../../olm/support/bundles.js';
import type { Incident } from '../scene.js';
import { subscribe } from './support.js';

const modes = ['OwnNamespace'];
const bundles = [bundle('stranded', '1.0.0', { modes }), bundle('stranded', '3.0.0', { modes, channels: ['fast'] })];

/** A Subscription switches to a channel with no path from its version, and back. It says so for just that long. */
export const deadEndChannel: Incident = {
  clusters: ['hub'],
  async play(scene) {
    const { subscription, installed, uninstall, withdrawCatalog } = await subscribe(scene, bundles, {
      channel: 'stable',
    });
    async function switchTo(channel, reasons) {
      await scene.hub.patch(subscription, { spec: { channel } });
      await scene.until(async () => {
        const { conditions = [] } = (await scene.hub.get(subscription)).status;
        const raised = conditions.filter(({ status }) => status === 'True').map(({ reason }) => reason);
        expect(raised, `the reasons in channel ${channel}`).to.deep.equal(reasons);
      });
    }
    scene.protect({ ...subscription, kind: 'Deployment' });
    await installed('1.0.0');
    await scene.awaitFaults();
    await switchTo('fast', ['NoUpgradePath']);
    await switchTo('stable', []);
    await uninstall();
    await withdrawCatalog();
  },
};
