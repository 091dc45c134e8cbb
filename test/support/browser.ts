import { chromium, type Browser } from 'playwright-core';
import { findProgram } from '../../src/testing/programs.js';
import { useExtra } from './programs.js';

/** Gives the enclosing suite a headless Chromium, as `.browser`. */
export function useChromium() {
  const found: { browser?: Browser } = useExtra(async () => {
    const onPath = ['chromium', 'chromium-browser', 'google-chrome'].map((name) => findProgram(name)).find(Boolean);
    const executablePath = process.env.WEIR_TEST_CHROMIUM || onPath;
    if (!executablePath) {
      throw new Error('Chromium is needed: apt install chromium, or name a Chrome program in WEIR_TEST_CHROMIUM.');
    }
    const args = ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
    return { browser: await chromium.launch({ executablePath, args }) };
  });
  after(() => found.browser?.close());
  return found as { browser: Browser };
}
