// One client in a process of its own. It caches a namespace's ConfigMaps, and reports heap and CPU when asked.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { json } from 'node:stream/consumers';

const [name, kubeconfig, namespace] = process.argv.slice(2);
const path = `/api/v1/namespaces/${namespace}/configmaps`;
let onEvent = () => {};

/** Each loads its code, and returns the function that fills its cache and gives the size. */
const clients = {
  async weir() {
    const { CacheLookup, ConfigMap, Manager, observer, RetryQueue, toKey } = await import('../../dist/index.js');
    const manager = new Manager({ kubeconfig, log: 'error', metricsBindAddress: '127.0.0.1:0' });
    await manager.client.discover(ConfigMap);
    const maps = manager.informer(ConfigMap, { namespace });
    const queue = maps.to(new RetryQueue('maps'), toKey());
    queue.to(new CacheLookup(maps.cache)).to(observer('empty', () => void onEvent()));
    return async () => {
      await manager.start();
      do await new Promise(setImmediate);
      while (queue.gauges().waiting > 0);
      return maps.cache.size;
    };
  },

  async makeInformer() {
    const { CoreV1Api, KubeConfig, makeInformer } = await import('@kubernetes/client-node');
    const config = new KubeConfig();
    config.loadFromFile(kubeconfig);
    const api = config.makeApiClient(CoreV1Api);
    await api.getAPIResources();
    const informer = makeInformer(config, path, () => api.listNamespacedConfigMap({ namespace }));
    informer.on('update', () => onEvent());
    return async () => {
      // It resolves only when the watch has begun, which a burst holds back.
      await Promise.race([informer.start(), new Promise((resolve) => informer.on('add', resolve))]);
      return informer.list().length;
    };
  },

  async bare() {
    const { clusters, users } = JSON.parse(readFileSync(kubeconfig, 'utf8'));
    const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
    const options = { ca: Buffer.from(ca, 'base64'), headers: { Authorization: `Bearer ${users[0].user.token}` } };
    const request = async (query) => (await once(get(`${server}${path}?${query}`, options), 'response'))[0];
    const objects = new Map();
    const store = (object) => objects.set(`${object.metadata.namespace}/${object.metadata.name}`, object);
    const follow = (response) => {
      let partial = '';
      response.setEncoding('utf8').on('data', (chunk) => {
        const lines = (partial + chunk).split('\n');
        partial = lines.pop();
        for (const line of lines) onEvent(store(JSON.parse(line).object));
      });
    };
    return async () => {
      let page;
      do {
        page = await json(await request(`limit=500&continue=${page?.metadata.continue ?? ''}`));
        page.items.forEach(store);
      } while (page.metadata.continue);
      void request(`watch=true&resourceVersion=${page.metadata.resourceVersion}`).then(follow);
      return objects.size;
    };
  },
};

async function heap() {
  await new Promise(setImmediate);
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

const sync = await clients[name]();
const [before, began] = [await heap(), performance.now()];
const size = await sync();
const seconds = (performance.now() - began) / 1000;
process.send({ size, seconds, heap: (await heap()) - before });

process
  .on('disconnect', () => process.exit())
  .on('message', (events) => {
    const since = process.cpuUsage();
    let left = events;
    onEvent = () => {
      if (--left !== 0) return;
      const { user, system } = process.cpuUsage(since);
      process.send({ microseconds: (user + system) / events });
    };
    process.send('counting');
  });
