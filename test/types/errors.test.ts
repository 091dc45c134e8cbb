import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'chai';
import { freePort } from '../../src/testing/loopback.js';
import { messageOf } from '../../src/types/errors.js';

describe('messageOf', () => {
  it('names each address of a host that refuses on all of them', async () => {
    const port = await freePort();
    const lookup = (_host, _options, found) =>
      found(null, [
        { address: '127.0.0.1', family: 4 },
        { address: '::1', family: 6 },
      ]);
    const [error] = await once(connect({ host: 'twice.invalid', port, lookup }), 'error');
    expect(messageOf(error)).to.match(new RegExp(`^connect ECONNREFUSED 127.0.0.1:${port}, connect \\w+ ::1:${port}`));
  });
});
