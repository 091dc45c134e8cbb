import { expect } from 'chai';
import axe from 'axe-core';
import { useChromium } from '../../support/browser.js';
import { eventually } from '../../support/index.js';

export const laptop = { viewport: { width: 1280, height: 800 } };
export const phone = { viewport: { width: 375, height: 667 }, isMobile: true, hasTouch: true };

/** Gives a suite a way to open the page. A test fails if its page has thrown, broken its policy or called another server. */
export function useReaders() {
  const chromium = useChromium();
  const [pages, complaints] = [[], []];
  afterEach(async () => {
    await Promise.all(pages.splice(0).map((page) => page.close()));
    expect(complaints.splice(0)).to.deep.equal([]);
  });

  return async (url, device = laptop) => {
    const page = await chromium.browser.newPage(device);
    pages.push(page);
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => message.text().includes('Content Security') && complaints.push(message.text()));
    page.on('request', (request) => request.url().startsWith(new URL(url).origin) || complaints.push(request.url()));
    await page.goto(url);
    const texts = (selector) => page.locator(selector).allTextContents();
    return {
      page,
      texts,
      shows: (selector, expected) => eventually(async () => expect(await texts(selector)).to.have.members(expected)),
      reads: (selector, pattern) =>
        eventually(async () => expect((await texts(selector)).join('\n')).to.match(pattern)),
      pick: (hasText) => page.locator('#rows a', { hasText }).first().click(),
      go: (choice) => page.goto(`${new URL(url).origin}/#${new URLSearchParams(choice)}`),
      /** What has the focus: its id, or else that of its row. */
      focused: () => page.evaluate('document.activeElement.id || document.activeElement.dataset.id'),
      async isInView(selector) {
        const { y, height } = await page.locator(selector).boundingBox();
        return y >= 0 && y + height <= device.viewport.height;
      },
      /** In both colour schemes, axe-core finds nothing, and nothing is wider than the screen. */
      async isAccessible() {
        await page.evaluate(axe.source);
        for (const colorScheme of ['light', 'dark']) {
          await page.emulateMedia({ colorScheme });
          const { violations } = await page.evaluate("axe.run({ rules: { 'target-size': { enabled: true } } })");
          expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).to.deep.equal(
            [],
          );
        }
        expect(await page.evaluate('document.documentElement.scrollWidth')).to.be.at.most(device.viewport.width);
      },
    };
  };
}
