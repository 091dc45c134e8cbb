import { expect } from 'chai';
import { observer, RetryQueue, step } from '../../../src/graph/index.js';
import { serveUi } from '../../../src/runtime/ui/server.js';
import { eventually } from '../../support/index.js';
import { phone, useReaders } from './reader.js';
import { shop } from './shop.js';

describe('the live page', () => {
  const open = useReaders();
  const ready = { conditions: [{ type: 'Ready', status: 'True' }] };
  let world, server;

  beforeEach(async () => {
    world = shop();
    server = await serveUi(world.graph, '127.0.0.1:0');
    world.graph.start();
  });
  afterEach(async () => {
    await server.close();
    await world.graph.stop();
  });

  const many = (count) => Promise.all([...Array(count).keys()].map((n) => world.order(`shop/item-${n}`, {}, ready)));

  describe('of objects', () => {
    it('has each in words, the worst first, and is green only for one that says it is ready', async () => {
      await world.order('shop/apple', {}, ready);
      await world.order('shop/mute');
      await world.order('shop/slow', {}, { conditions: [{ type: 'Ready', status: 'False', reason: 'InTransit' }] });
      await world.order('shop/short', { fault: 'status', message: 'out of stock' }, ready);
      await world.order('shop/zebra', { fault: 'terminal', message: 'not for sale' }, ready);
      const { texts } = await open(server.url);
      await eventually(async () =>
        expect(await texts('#rows a')).to.deep.equal([
          '✗ FailingOrder shop/shortItem lamp: out of stock',
          '✗ FailingOrder shop/zebra RunFailednot for sale',
          '… Not readyOrder shop/slow InTransitIts condition Ready is False.',
          '? UnknownOrder shop/mute ReconciledIts last run succeeded. It has no Ready condition to say more.',
          '✓ ReadyOrder shop/apple',
        ]),
      );
    });

    it('says why an object ran and when it runs next, and traces a run in the graph', async () => {
      await world.order('shop/lamp');
      const { page, pick, reads, texts, shows } = await open(server.url);
      await pick('shop/lamp');
      await world.order('shop/lamp', { fault: 'error', message: 'card declined' });
      await reads('#detail', /Failing RunFailedcard declined[^]*Next retry in 10 min/);
      expect(await texts('.run .trigger')).to.deep.equal(['Order shop/lamp updated', 'Order shop/lamp added']);
      expect(await texts('.run .message')).to.deep.equal(['At charge: card declined']);

      await page.locator('.run a').first().click();
      await shows('.vertex.blamed .name', ['charge']);
      expect(await texts('.vertex:not(.traced) .name')).to.have.members(['refund', 'write status']);
    });

    it('tells an object that is gone from one that never was, also in a link that names a queue and a key', async () => {
      await world.order('shop/lamp', { fault: 'terminal', message: 'no' });
      const { go, reads, shows } = await open(`${server.url}/#queue=orders&key=shop/lamp`);
      await reads('#picked', /^Order shop\/lamp$/);
      await world.cancel('shop/lamp');
      await reads('.verdict', /^Gone/);
      await shows('#rows a', []);
      for (const [choice, verdict] of [
        [{ object: 'Order/shop/never' }, /^Not found/],
        [{ object: 'Order/shop/lamp' }, /^Gone/],
        [{ queue: 'orders', key: 'shop/never' }, /^Not found/],
      ]) {
        await go(choice);
        await reads('.verdict', verdict);
      }
    });

    it('keeps its filters in the link, and says when the list is cut short', async () => {
      await many(150);
      await world.order('shop/item-x', { fault: 'terminal', message: 'no' });
      const { page, reads, shows } = await open(server.url);
      await reads('.rest', /^Showing 100 of 151\./);
      await page.getByRole('link', { name: 'Show more' }).click();
      await shows('.rest', []);
      await page.fill('#search', 'ITEM-14');
      await page.locator('.filters a', { hasText: 'Failing' }).click();
      await reads('#list', /No object matches/);
      await page.fill('#search', 'order item');
      await page.selectOption('#kind', 'Order');

      const other = await open(page.url());
      await other.shows('#rows .name', ['shop/item-x']);
      expect([await other.page.inputValue('#search'), await other.page.inputValue('#kind')]).to.eql([
        'order item',
        'Order',
      ]);
    });

    it('keeps names and messages as text', async () => {
      const markup = `<img src=x onerror="throw 1">&amp;?a=b#'`;
      world.lookup.to(observer(markup, () => {}));
      await world.order(markup, { fault: 'terminal', message: markup });
      const { page, pick, shows, texts } = await open(server.url);
      await pick('<img');
      await shows('.verdict .message', [markup]);
      await page.locator('.run a').click();
      await shows('#picked-key', [markup]);
      expect(await texts('.vertex title')).to.include(markup);
      expect(await page.locator('img').count()).to.equal(0);
    });
  });

  describe('of the graph', () => {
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

    it("draws the real vertices and edges, follows a rewiring, and narrows to one queue's part", async () => {
      const { page, shows, texts } = await open(`${server.url}/#view=graph`);
      await shows('.vertex .name', vertices);
      expect([await page.locator('.edge').count(), await texts('.edge text')]).to.deep.equal([7, ['missing']]);
      world.changes.to(new RetryQueue('invoices')).to(observer('send invoice', () => {}));
      await shows('.vertex .name', [...vertices, 'invoices', 'send invoice']);
      await page.locator('#queues a', { hasText: 'invoices' }).click();
      await shows('.vertex .name', ['Order', 'invoices', 'send invoice']);
    });

    it('shows rates, queue depths and errors as they change', async () => {
      const { shows, reads, texts } = await open(`${server.url}/#queue=orders`);
      await shows('#totals dd', ['0', '0', '0', '0']);
      const gate = {};
      gate.promise = new Promise((resolve) => (gate.resolve = resolve));
      await world.order('shop/broken', { fault: 'error', message: 'card declined' });
      for (const key of ['shop/a', 'shop/b', 'shop/c']) await world.order(key, { until: gate.promise });
      try {
        await reads('#totals', /waiting2running1delayed1/);
        await reads('.vertex:has-text("charge") .detail', /1 error/);
        await reads('.recent', /shop\/broken orders failed/);
        await eventually(async () => {
          await world.order('shop/c');
          expect(await texts('.vertex.busy .detail')).to.satisfy((all) => all.some((text) => /\d\/s/.test(text)));
        });
      } finally {
        gate.resolve();
      }
    });

    it('has labels that can be read however large it is, and lets the page scroll past it', async () => {
      let end = world.lookup;
      for (let index = 0; index < 80; index++) end = end.to(step(`step ${index}`, (each) => each));
      end.to(observer('end', () => {}));
      await many(100);
      const { page, reads } = await open(`${server.url}/#view=graph`, phone);
      await reads('.vertex .name', /step 79/);
      expect((await page.locator('.vertex .detail').first().boundingBox()).height).to.be.at.least(11);
      await page.locator('#canvas').hover();
      await eventually(async () => {
        await page.mouse.wheel(0, 2000);
        expect(await page.evaluate('scrollY')).to.be.above(400);
      });
      expect(await page.evaluate("getComputedStyle(document.getElementById('canvas')).touchAction")).to.equal('auto');
    });
  });

  it('is worked with the keyboard, whose focus outlasts updates and a row that moves', async () => {
    for (const name of ['a', 'b', 'c']) await world.order(`shop/${name}`, {}, ready);
    const { page, focused, reads } = await open(server.url);
    await reads('#rows', /shop\/c/);
    await page.keyboard.press('Tab');
    expect(await focused()).to.equal('search');

    await page.locator('#rows a').last().focus();
    await world.order('shop/c', { fault: 'terminal', message: 'no' });
    await reads('#rows li:first-child', /Failing.*shop\/c/);
    expect(await focused()).to.equal('Order/shop/c');
    await page.keyboard.press('Enter');
    await eventually(async () => expect(await focused()).to.equal('picked'));
    await world.order('shop/c', {}, ready);
    await reads('.verdict', /Ready/);
    expect(await focused()).to.equal('picked');
  });

  it("on a phone, brings a tapped row's explanation into view, and goes back to the row", async () => {
    await many(60);
    const { page, focused, isInView, reads } = await open(server.url, phone);
    await page.locator('#rows a', { hasText: 'item-59' }).tap();
    await reads('#picked', /item-59/);
    expect([await isInView('#picked'), await isInView('.verdict')]).to.deep.equal([true, true]);
    await page.locator('#detail .back').tap();
    await eventually(async () => expect(await focused()).to.equal('Order/shop/item-59'));
  });

  it('says, wherever the reader has scrolled, for how long the controller has been gone, and recovers', async () => {
    await many(100);
    const { page, shows, reads, isInView, isAccessible } = await open(server.url, phone);
    await reads('#rows', /item-99/);
    await page.evaluate('scrollTo(0, 3000)');
    await server.close();
    await reads('#stale', /^The controller does not answer\. What you see is up to [2-9] s old\.$/);
    expect([await isInView('#stale'), await page.evaluate('scrollY > 1000')]).to.deep.equal([true, true]);
    await page.evaluate('scrollTo(0, 0)');
    await isAccessible();
    server = await serveUi(world.graph, new URL(server.url).host);
    await shows('#connection', ['Live']);
    expect(await page.locator('#stale').isVisible()).to.equal(false);
  });

  it('says so too when the controller hangs', async () => {
    const { page, shows, reads } = await open(server.url);
    await shows('#connection', ['Live']);
    await page.route('**/state?*', () => {});
    await reads('#stale', /does not answer/);
  });
});
