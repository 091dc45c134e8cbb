import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { distinctUntilChanged, exhaustMap, filter, interval, type Observable, type SchedulerLike } from 'rxjs';
import type { Logger } from '../../graph/logger.js';
import { messageOf } from '../../types/errors.js';

export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

/** The kubelet swaps a link to update a Secret's files, which a watch on them can miss. */
const checkEvery = 2000;

/** It throws unless the files are a certificate and its own key. */
export async function readCertificate(folder: string): Promise<Certificate> {
  const read = (name: string): Promise<string> => readFile(join(folder, name), 'utf8');
  const [cert, key] = await Promise.all([read('tls.crt'), read('tls.key')]);
  if (!cert || !key) throw new Error('tls.crt or tls.key is empty');
  createSecureContext({ cert, key });
  return { cert, key };
}

/** Each sound certificate that the folder comes to hold. One that is half written is passed over, with a warning. */
export function renewals(folder: string, scheduler: SchedulerLike, log: Logger): Observable<Certificate> {
  return interval(checkEvery, scheduler).pipe(
    exhaustMap(() => readCertificate(folder).catch(messageOf)),
    distinctUntilChanged(isDeepStrictEqual),
    filter((read): read is Certificate => {
      if (typeof read === 'string')
        log.warn(`Keeping the webhooks' certificate, since the one in ${folder} is unusable: ${read}`);
      return typeof read !== 'string';
    }),
  );
}
