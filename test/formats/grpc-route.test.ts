import { expect } from 'chai';
import { grpcRoute } from '../../src/formats/grpc-route.js';

describe('grpcRoute', () => {
  const env = { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY: '10.96.0.0/12,svc' };

  it('leads to the proxy, unless Go would go direct', () => {
    expect(grpcRoute('dns:///broker.test:8090', env).target).to.equal('dns:proxy.test:3128');
    for (const target of ['dns:10.96.0.7:50051', 'catalog.olm.svc:50051', 'localhost:8090', 'unix:/run/broker.sock'])
      expect(grpcRoute(target, env)).to.eql({ target, options: { 'grpc.enable_http_proxy': 0 } });
  });

  it('refuses a proxy that gRPC cannot speak to, rather than go round it', () => {
    expect(() => grpcRoute('broker.test:8090', { HTTPS_PROXY: 'socks5://proxy.test' })).to.throw(
      'Add broker.test:8090 to NO_PROXY',
    );
  });
});
