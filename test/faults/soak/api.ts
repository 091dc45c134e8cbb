import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import type { ControlPlane } from '../../../src/testing/control-plane.js';
import { eventually } from '../../support/index.js';

export const userAgent = 'soak';

const groups = {
  'api/v1': ['ConfigMap', 'Secret', 'Service', 'ServiceAccount', 'Namespace'],
  'apis/apps/v1': ['Deployment'],
  'apis/coordination.k8s.io/v1': ['Lease'],
  'apis/rbac.authorization.k8s.io/v1': ['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'],
  'apis/apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
  'apis/eno.azure.io/v1': ['ResourceSlice'],
  'apis/operators.coreos.com/v1alpha1': ['CatalogSource', 'Subscription', 'InstallPlan', 'ClusterServiceVersion'],
};

export const resourceOf = (kind: string) => `${kind.toLowerCase().replace(/y$/, 'ie')}s`;

function pathOf({ apiVersion = '', kind, metadata: { namespace, name } }) {
  const [group] = Object.entries(groups).find(([, kinds]) => kinds.includes(kind)) ?? [`apis/${apiVersion}`];
  return ['', group, ...(namespace ? ['namespaces', namespace] : []), resourceOf(kind), ...(name ? [name] : [])].join(
    '/',
  );
}

/** An administrator's way to a server. It shares no code with Weir's client, and tries again while the server is away. */
export function apiOf(plane: ControlPlane) {
  const agent = new Agent({ keepAlive: true, ca: plane.certificateAuthority });
  const attempt = async (method, path, body, type) => {
    const payload = Buffer.from(JSON.stringify(body) ?? '');
    const headers = {
      authorization: `Bearer ${plane.token}`,
      'user-agent': userAgent,
      'content-type': type,
      'content-length': payload.length,
    };
    const [response] = await once(request(plane.url + path, { method, agent, headers }).end(payload), 'response');
    const answer = JSON.parse(await text(response));
    if (response.statusCode === 404 && answer.details?.name) return undefined;
    if (answer.reason === 'AlreadyExists') return undefined;
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${answer.message}`);
    return answer;
  };
  const call = (method, path, body?, type = 'application/json') =>
    eventually(() => attempt(method, path, body, type), { timeout: 180_000 });

  return {
    get: (object) => call('GET', pathOf(object)),
    list: async (kind) => (await call('GET', pathOf({ kind, metadata: {} }))).items.map((item) => ({ ...item, kind })),
    /** Leaves an object of that name as it is. */
    create: (object) => call('POST', pathOf({ ...object, metadata: { namespace: object.metadata.namespace } }), object),
    apply: (object) =>
      call('PATCH', `${pathOf(object)}?fieldManager=${userAgent}&force=true`, object, 'application/apply-patch+yaml'),
    /** `suffix` names a subresource, a field manager or both, as in `/scale?fieldManager=autoscaler`. */
    patch: (object, patch, suffix = '') =>
      call('PATCH', pathOf(object) + suffix, patch, 'application/merge-patch+json'),
    delete: (object, options?) => call('DELETE', pathOf(object), options),
    close: () => agent.destroy(),
  };
}

export type Api = ReturnType<typeof apiOf>;
