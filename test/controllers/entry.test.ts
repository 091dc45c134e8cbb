import { expect } from 'chai';
import { run } from '../support/index.js';

/** Prints each file that is loaded. It is registered after tsx, and so sees every import. */
const hooks = `import { writeSync } from 'node:fs';
export const load = (url, context, next) => (writeSync(1, url + '\\n'), next(url, context));`;

const program = `
import { register } from 'node:module';
register('data:text/javascript,' + encodeURIComponent(${JSON.stringify(hooks)}));
const [{ Manager }, { wireControllers }] = await Promise.all([import('kube-weir'), import('kube-weir/controllers')]);
await wireControllers(new Manager());`;

describe('kube-weir/controllers', () => {
  it('loads no MQTT, gRPC or CEL to wire the controller', async () => {
    const { code, stdout, stderr } = await run(process.execPath, [
      '--import=tsx',
      '--input-type=module',
      '-e',
      program,
    ]);
    expect(code, stderr).to.equal(0);
    const packages = new Set(stdout.match(/(?<=node_modules\/)(@[^/]+\/)?[^/]+/g));
    expect(packages).to.include('p-queue');
    expect([...packages].filter((name) => /mqtt|grpc|cel|protobuf|re2|sucrase/.test(name))).to.deep.equal([]);
  });
});
