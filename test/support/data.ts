import { resolve } from 'node:path';

const folder = process.env.WEIR_TEST_DATA;

/** Whether `WEIR_TEST_DATA` names a folder of real bundles, catalogs and upstream CRDs. */
export const hasData = Boolean(folder);

export function dataPath(...parts: string[]) {
  if (!folder) throw new Error('WEIR_TEST_DATA is not set. Read it only inside describeWithData.');
  return resolve(folder, ...parts);
}

/** A suite that reads real data. Without `WEIR_TEST_DATA` it is listed as pending, and its body never runs. */
export function describeWithData(title: string, body: () => void) {
  if (hasData) describe(title, body);
  else describe(title, () => void it('runs when WEIR_TEST_DATA is set'));
}
