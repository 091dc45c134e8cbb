import { expect } from 'chai';
import { deployment, object } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';

/** The server refuses two valid manifests because of what it merges them with. Both objects are mended in place. */
export const refusedApply: Incident = {
  clusters: ['hub', 'east'],
  async play(scene) {
    const { target } = scene;
    const web = scene.here(deployment('web'));
    const service = scene.here(object('v1', 'Service', 'web', { spec: { ports: [{ name: 'http', port: 80 }] } }));
    scene.protect(web, service);
    await scene.put(web, service);
    await scene.ready();
    await scene.awaitFaults();

    await scene.put({ ...web, spec: { ...web.spec, strategy: { type: 'Recreate' } } }, service);
    await scene.ready();
    expect((await target.get(web)).spec.strategy).to.deep.equal({ type: 'Recreate' });

    const ports = (http) => [
      { name: 'http', port: http },
      { name: 'mesh', port: 15000 },
    ];
    await target.patch(service, { spec: { ports: ports(80) } }, '?fieldManager=mesh');
    await target.patch(service, { spec: { ports: ports(8080) } }, '?fieldManager=kubectl-edit');
    await scene.until(async () =>
      expect((await target.get(service)).spec.ports.map(({ name, port }) => ({ name, port }))).to.have.deep.members(
        ports(80),
      ),
    );
    await scene.ready();
    await scene.deleteSet(web, service);
  },
};
