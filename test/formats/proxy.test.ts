import { expect } from 'chai';
import { proxyFor } from '../../src/formats/proxy.js';

// These are decisions only. Nothing here opens a connection.
describe('the choice of a proxy', () => {
  const chosen = (url, env) => proxyFor(new URL(url), env)?.href;

  const entries = [
    ['10.96.0.0/12', ['10.96.0.1', '10.111.255.255:6443', '[::ffff:10.96.0.1]'], ['10.112.0.0', 'kubernetes.test']],
    ['10.96.5.5/12', ['10.96.0.1'], ['10.95.255.255']],
    ['10.96.0.1', ['10.96.0.1', '10.96.0.1:6443'], ['10.96.0.10', '110.96.0.1']],
    ['10.96.0.1:443', ['10.96.0.1', '10.96.0.1:443'], ['10.96.0.1:6443']],
    ['fd00::/108', ['[fd00::1]:6443'], ['[fd01::1]', '10.96.0.1']],
    ['::/0', ['[fd00::1]'], ['10.96.0.1']],
    ['FD00:0:0::1', ['[fd00::1]', '[fd00::1]:6443'], ['[fd00::2]']],
    ['[fd00::1]:6443', ['[fd00::1]:6443'], ['[fd00::1]']],
    ['corp.test', ['corp.test', 'registry.corp.test:5000', 'A.B.Corp.Test'], ['notcorp.test', 'corp.test.example']],
    ['.corp.test', ['registry.corp.test'], ['corp.test']],
    ['*.corp.test', ['registry.corp.test'], ['corp.test']],
    ['corp.test:5000', ['corp.test:5000', 'registry.corp.test:5000'], ['corp.test']],
    ['bücher.test', ['xn--bcher-kva.test', 'www.bücher.test'], ['bucher.test']],
    [' A.test ,, b.test\r\n', ['a.test', 'b.test'], ['c.test', 'c.test.']],
    ['a.test,*', ['b.test', '10.96.0.1', '[fd00::1]'], []],
    ['10.0.0.0/33,corp.test/8,:443,.,*corp.test,10.*,.0.1,https://corp.test', [], ['10.0.0.1', 'corp.test', 'a.test.']],
    ['', ['localhost:6443', '127.0.0.1', '127.77.0.1', '[::1]', '[::ffff:127.0.0.1]'], ['localhost.test', '128.0.0.1']],
  ];
  for (const [NO_PROXY, direct, proxied] of entries) {
    it(`follows NO_PROXY=${JSON.stringify(NO_PROXY)}`, () => {
      const env = { NO_PROXY, HTTPS_PROXY: 'proxy.test:3128' };
      expect([...direct, ...proxied].filter((host) => chosen(`https://${host}`, env))).to.eql(proxied);
    });
  }

  it('takes a proxy with no scheme for plain HTTP, whatever the URL', () => {
    for (const address of ['proxy:3128', 'proxy', '10.0.0.1:3128', '[fd00::1]:3128', 'user:p%40ss@proxy:3128']) {
      expect(chosen('https://a.test', { HTTPS_PROXY: address })).to.equal(`http://${address}/`);
    }
    for (const address of ['https://proxy:3128/', 'socks5://proxy:1080']) {
      expect(chosen('https://a.test', { HTTPS_PROXY: address })).to.equal(address);
    }
  });

  it("reads the variable of the URL's scheme alone, and upper case first", () => {
    const env = { HTTPS_PROXY: 'upper', https_proxy: 'lower', HTTP_PROXY: '', http_proxy: 'plain' };
    expect(chosen('https://a.test', env)).to.equal('http://upper/');
    expect(chosen('http://a.test', env)).to.equal('http://plain/');
    expect(chosen('http://a.test', { ...env, no_proxy: 'a.test:80' })).to.equal(undefined);
    expect(chosen('http://a.test', { ...env, no_proxy: 'a.test', NO_PROXY: 'b.test' })).to.equal('http://plain/');
    expect(chosen('https://a.test', { HTTP_PROXY: 'a', ALL_PROXY: 'b', npm_config_proxy: 'c' })).to.equal(undefined);
  });

  it('names a malformed variable without quoting it, and only where it would be used', () => {
    for (const HTTPS_PROXY of ['http://user:hunter2@proxy:port', 'ftp://user:hunter2@proxy', 'socks5://']) {
      expect(() => chosen('https://a.test', { HTTPS_PROXY })).to.throw(
        /^HTTPS_PROXY is neither host:port nor an http, https or socks5 URL\.$/,
      );
      expect(chosen('https://localhost', { HTTPS_PROXY })).to.equal(undefined);
    }
  });
});
