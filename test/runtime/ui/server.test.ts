import { expect } from 'chai';
import { once } from 'node:events';
import { get } from 'node:http';
import { serveUi } from '../../../src/runtime/ui/server.js';
import { eventually } from '../../support/index.js';
import { shop } from './shop.js';

describe("the live page's server", () => {
  let world, server;

  beforeEach(async () => {
    world = shop();
    server = await serveUi(world.graph, '127.0.0.1:0');
    world.graph.start();
  });

  afterEach(() => Promise.all([server.close(), world.graph.stop()]));

  it('sends no contents of an object', async () => {
    const conditions = [
      { type: 'Ready', status: 'False', reason: 'Locked', message: 'hunter2' },
      { type: 'Odd', status: 'True', reason: 'the password is hunter2' },
      null,
    ];
    await world.order('shop/a', { password: 'hunter2' }, { conditions, token: 'hunter2' });
    const body = await eventually(async () => {
      const text = await (await fetch(`${server.url}/state?picture&queue=orders&key=shop/a`)).text();
      return JSON.parse(text).explanation.runs.length === 1 && text;
    });
    expect(body).not.to.include('hunter2');
    expect(JSON.parse(body).explanation.conditions).to.deep.equal([
      { type: 'Ready', status: 'False', reason: 'Locked' },
      { type: 'Odd', status: 'True' },
    ]);
  });

  it('is read-only, and serves only its own files', async () => {
    expect((await fetch(`${server.url}/state`, { method: 'POST' })).status).to.equal(405);
    expect((await fetch(`${server.url}/server.ts`)).status).to.equal(404);
  });

  it("answers on loopback only under this machine's own names", async () => {
    const statusFor = async (host) => {
      const [response] = await once(get(server.url, { headers: { host }, agent: false }), 'response');
      return response.resume().statusCode;
    };
    expect(await statusFor('localhost:9000')).to.equal(200);
    expect(await statusFor('[::1]:9000')).to.equal(200);
    expect(await statusFor('site.example:9000')).to.equal(403);
  });
});
