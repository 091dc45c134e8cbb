import { expect } from 'chai';
import { observer, RetryQueue } from '../../../src/graph/index.js';
import { serveUi } from '../../../src/runtime/ui/server.js';
import { useChromium } from '../../support/browser.js';
import { eventually } from '../../support/index.js';
import { shop } from './shop.js';

describe('the live page', () => {
  const chromium = useChromium();
  let world, server, page, complaints, requested;

  beforeEach(async () => {
    world = shop();
    server = await serveUi(world.graph, '127.0.0.1:0');
    world.graph.start();
    page = await chromium.browser.newPage();
    [complaints, requested] = [[], []];
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => message.text().includes('Content Security') && complaints.push(message.text()));
    page.on('request', (request) => requested.push(request.url()));
    await page.goto(server.url);
  });

  afterEach(async () => {
    await page.close();
    await server.close();
    await world.graph.stop();
    expect(complaints).to.deep.equal([]);
  });

  const texts = (selector) => page.locator(selector).allTextContents();
  const shows = (selector, expected) => eventually(async () => expect(await texts(selector)).to.have.members(expected));
  const reads = (selector, pattern) =>
    eventually(async () => expect((await texts(selector)).join('\n')).to.match(pattern));
  const pick = (key) => page.locator('#objects a', { hasText: key }).click();
  const vertices = [
    'Order',
    'orders',
    'Order lookup',
    'refund',
    'charge',
    'check stock',
    'order status',
    'write status',
  ];

  it('draws the real vertices and edges, from its own server alone, and follows a rewiring', async () => {
    await shows('.vertex .name', vertices);
    expect(await page.locator('.edge').count()).to.equal(7);
    expect(await texts('.edge text')).to.deep.equal(['missing']);

    world.lookup.to(observer('audit', () => {}));
    await shows('.vertex .name', [...vertices, 'audit']);
    expect(requested.filter((url) => !url.startsWith(server.url))).to.deep.equal([]);
  });

  it("narrows the picture to one queue's part of the graph", async () => {
    world.changes.to(new RetryQueue('invoices')).to(observer('send invoice', () => {}));
    await page.locator('#views a', { hasText: 'invoices' }).click();
    await shows('.vertex .name', ['Order', 'invoices', 'send invoice']);
    await page.locator('#views a', { hasText: 'Whole graph' }).click();
    await shows('.vertex .name', [...vertices, 'invoices', 'send invoice']);
  });

  it('shows rates, queue depths and errors as they change', async () => {
    await shows('#totals dd', ['0', '0', '0', '0', '0']);
    const gate = {};
    gate.promise = new Promise((resolve) => (gate.resolve = resolve));
    await world.order('shop/broken', { fault: 'error', message: 'card declined' });
    for (const key of ['shop/a', 'shop/b', 'shop/c']) await world.order(key, { until: gate.promise });
    try {
      await reads('#totals', /waiting2running1delayed1failing1/);
      await reads('.vertex:has-text("orders") .detail', /2 waiting/);
      await reads('.vertex:has-text("charge") .detail', /1 error/);
      await eventually(async () => {
        await world.order('shop/c');
        expect(await texts('.vertex.busy .detail')).to.satisfy((all) => all.some((text) => /\d\/s/.test(text)));
      });
    } finally {
      gate.resolve();
    }
  });

  it('says why an object ran, where it failed, and when it runs next', async () => {
    await world.order('shop/lamp');
    await pick('shop/lamp');
    await reads('.verdict', /The last run succeeded/);
    await world.order('shop/lamp', { fault: 'error', message: 'card declined' });

    await reads('.verdict', /The last run failed at charge\.Next retry in 10 min/);
    expect(await texts('.run .cause')).to.deep.equal(['Order shop/lamp updated', 'Order shop/lamp added']);
    expect(await texts('.run .outcome')).to.deep.equal(['error', 'done']);
    expect(await texts('.run .message')).to.deep.equal(['card declined']);
    expect(await texts('.path li')).to.include.ordered.members(['Order lookup', 'charge', 'check stock']);
    expect(await texts('.vertex.blamed .name')).to.deep.equal(['charge']);
    expect(await texts('.vertex:not(.traced) .name')).to.have.members(['refund', 'write status']);

    await page.reload();
    await reads('.verdict', /failed at charge/);
  });

  it('says why an object is not ready when its runs succeed', async () => {
    await world.order('shop/short', { fault: 'status', message: 'out of stock' });
    await world.order('shop/slow', {}, { conditions: [{ type: 'Ready', status: 'False', reason: 'InTransit' }] });
    await pick('shop/short');
    await reads('#explanation', /Not ready: its status holds 1 error[^]*Item lampreserveout of stock/);
    await pick('shop/slow');
    await reads('#explanation', /Not ready: its condition Ready is False[^]*InTransit/);
  });

  it('lists failing objects first, and finds one by name', async () => {
    await world.order('shop/apple');
    await world.order('shop/zebra', { fault: 'terminal', message: 'not for sale' });
    await eventually(async () => expect(await texts('#objects .key')).to.deep.equal(['shop/zebra', 'shop/apple']));
    await page.fill('#search', 'APP');
    await shows('#objects .key', ['shop/apple']);
  });

  it('keeps names and messages as text', async () => {
    const markup = `<img src=x onerror="throw 1">&amp;?a=b#'`;
    world.lookup.to(observer(markup, () => {}));
    await world.order(markup, { fault: 'terminal', message: markup });
    await pick('<img');
    await shows('.run .message', [markup]);
    await shows('h2 .key', [markup]);
    expect(await texts('.vertex title')).to.include(markup);
    expect(await page.locator('img').count()).to.equal(0);
  });

  it('says when the controller is gone, and recovers when it is back', async () => {
    await shows('#connection', ['Live']);
    await server.close();
    await shows('#connection', ['No answer. Retrying']);
    server = await serveUi(world.graph, new URL(server.url).host);
    await shows('#connection', ['Live']);
  });
});
