import { isDeepStrictEqual } from 'node:util';
import { distinctUntilChanged, exhaustMap, filter, map, mergeMap, pairwise, skip, startWith, tap, timer } from 'rxjs';
import type { Observable } from 'rxjs';
import type { Manager } from '../../index.js';
import { readRegistries, type Registries } from '../../olm/catalog/oci/registries.js';
import { messageOf } from '../../types/errors.js';

const period = 2000;

/**
 * Reads the settings, and emits them whenever the file or a CA that it names has changed. The files are polled, since
 * the kubelet updates a volume by swapping a link above them. While they are broken, the last good settings stay.
 */
export async function followRegistries(
  file: string,
  { log, scheduler }: Pick<Manager, 'log' | 'scheduler'>,
): Promise<{ registries: Registries; registryChanges: Observable<Registries> }> {
  const registries = await readRegistries(file);
  const readings = timer(0, period, scheduler).pipe(
    exhaustMap(() => readRegistries(file).catch(messageOf)),
    // A file that is being rewritten is empty for a moment, which would send pulls past the mirrors.
    pairwise(),
    filter(([before, now]) => isDeepStrictEqual(before, now)),
    map(([, now]) => now),
    distinctUntilChanged<Registries | string>(isDeepStrictEqual),
  );
  const registryChanges = readings.pipe(
    mergeMap((reading) => {
      if (typeof reading !== 'string') return [reading];
      log.warn(`${reading}; the last good settings stay in use`);
      return [];
    }),
    startWith(registries),
    distinctUntilChanged<Registries>(isDeepStrictEqual),
    skip(1),
    tap(() => log.info(`${file} has changed, so every catalog is read again`)),
  );
  return { registries, registryChanges };
}
