import type { WorkCondition } from '../../../types/manifest-bundle.js';

const withStatus =
  (status: string) =>
  (type: string, reason: string, message = ''): WorkCondition => ({ type, status, reason, message });

/** Each makes a condition, with the status True, False or Unknown. */
export const [yes, no, unknown] = [withStatus('True'), withStatus('False'), withStatus('Unknown')];
