import { proxyFor } from './proxy.js';

/** Where a gRPC channel connects, and the options that go with that. */
export interface GrpcRoute {
  readonly target: string;
  readonly options: Readonly<Record<string, string | number>>;
}

/** Takes the proxy that grpc-go would: `HTTPS_PROXY`, with or without TLS. grpc-js has rules of its own, which are turned off. */
export function grpcRoute(target: string, env: NodeJS.ProcessEnv): GrpcRoute {
  const options = { 'grpc.enable_http_proxy': 0 };
  const [, address] = /^(?:dns:\/*)?((?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?)$/i.exec(target) ?? [];
  const proxy = address && proxyFor(new URL(`https://${address}`), env);
  if (!proxy) return { target, options };
  if (proxy.protocol !== 'http:')
    throw new Error(`gRPC needs an http proxy, and HTTPS_PROXY names another kind. Add ${address} to NO_PROXY.`);

  return {
    target: `dns:${proxy.hostname}:${proxy.port || 80}`,
    options: {
      ...options,
      'grpc.default_authority': address,
      'grpc.http_connect_target': `dns:${address}`,
      ...(proxy.username && { 'grpc.http_connect_creds': decodeURIComponent(`${proxy.username}:${proxy.password}`) }),
    },
  };
}
