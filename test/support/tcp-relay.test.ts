import { expect } from 'chai';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { listenOnLoopback } from '../../src/testing/loopback.js';
import { eventually } from '../support/index.js';
import { TcpRelay } from './tcp-relay.js';

describe('TcpRelay', () => {
  let echo, relay, heard;

  beforeEach(async () => {
    heard = [];
    echo = createServer((socket) => {
      socket.on('error', () => {}).on('data', (chunk) => heard.push(String(chunk)));
      socket.pipe(socket);
    });
    relay = await TcpRelay.start(await listenOnLoopback(echo));
  });

  afterEach(() => {
    relay.close();
    echo.close();
  });

  function dial() {
    const socket = connect(relay.port, '127.0.0.1');
    const line = { socket, chunks: [], failed: once(socket, 'error').then(([error]) => error.code) };
    socket.on('data', (chunk) => line.chunks.push(String(chunk)));
    return line;
  }

  async function echoes(line, text) {
    line.chunks.length = 0;
    line.socket.write(text);
    await eventually(() => expect(line.chunks.join('')).to.equal(text));
  }

  it('resets open connections and accepts new ones', async () => {
    const first = dial();
    await echoes(first, 'one');
    relay.reset();
    expect(await first.failed).to.equal('ECONNRESET');
    await echoes(dial(), 'two');
    expect(relay).to.include({ connections: 2, open: 1 });
  });

  it('keeps a silenced connection open and carries nothing on it', async () => {
    const silenced = dial();
    await echoes(silenced, 'before');
    relay.silence();
    silenced.socket.write('lost');
    await echoes(dial(), 'after');
    expect(heard).to.deep.equal(['before', 'after']);
    expect(silenced.socket.readyState).to.equal('open');
  });

  it('refuses connections until it is restored on the same port', async () => {
    const { port } = relay;
    relay.refuse();
    expect(await dial().failed).to.equal('ECONNREFUSED');
    await relay.restore();
    await echoes(dial(), 'back');
    expect(relay.port).to.equal(port);
  });

  it('delivers throttled bytes whole and in order, a little at a time', async () => {
    const text = Array.from({ length: 100 }, (_, index) => index).join();
    relay.throttle(1000);
    await echoes(dial(), text);
    expect(heard.length).to.be.above(1);
  });
});
