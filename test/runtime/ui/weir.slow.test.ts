import { expect } from 'chai';
import { join } from 'node:path';
import { bundle } from '../../olm/support/bundles.js';
import { tenant } from '../../olm/support/weir.js';
import { useChromium } from '../../support/browser.js';
import { root, startWeir, useCluster } from '../../support/index.js';

describe("weir run's live page", () => {
  const cluster = useCluster('weir');
  const chromium = useChromium();
  let weir;
  after(() => weir?.stop('SIGKILL'));

  it('says why a Subscription, and the set of another, are not ready, and what a plan would change', async function () {
    this.timeout(180_000);
    weir = startWeir(['run', '--kubeconfig', cluster.kubeconfig, '--ui-bind-address', '127.0.0.1:0']);
    const [url] = await weir.waitFor(/http:\/\/127\.0\.0\.1:\d+/);
    const user = await tenant(cluster, [join(root, 'examples/greeter-operator')]);
    await user.subscribe('greeter-operator', { channel: 'stable' });
    await user.subscribe('no-such-package');
    const container = { image: '<b>app</b>' };
    await (
      await tenant(cluster, [bundle('app', '1.0.0', { container })])
    ).subscribe('app', { installPlanApproval: 'Manual' });

    const page = await chromium.browser.newPage();
    page.setDefaultTimeout(60_000);
    await page.goto(url);
    await page.locator('#objects a.failing', { hasText: 'no-such-package' }).click();
    await page.locator('.conditions', { hasText: 'ResolutionFailed True' }).waitFor();
    expect((await page.locator('.run .cause').allTextContents()).join()).to.include(
      'Subscription.operators.coreos.com',
    );

    await page.locator('#objects a.waiting', { hasText: /greeter-operator.*slices/ }).click();
    await page.locator('.verdict', { hasText: 'Not ready: its condition Ready is False' }).waitFor();
    expect(await page.locator('.vertex.traced .name').allTextContents()).to.include('slices');

    await page.locator('#objects a.waiting', { hasText: /\/app.*subscriptions/ }).click();
    expect(await page.locator('.note').textContent()).to.include('container manager: (none) -> <b>app</b>');
  });
});
