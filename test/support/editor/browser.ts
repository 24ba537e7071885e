import { chromium } from 'playwright-core';
import { ensureChromium } from '../../../scripts/lib/programs.mjs';

/** A page in a new Chromium that can reach nothing but loopback. */
export async function openBrowser({
  viewport = { width: 1400, height: 900 },
  locale = 'en-US',
  scale = 1,
} = {}) {
  const executablePath = await ensureChromium();
  if (!executablePath)
    throw new Error('The editor tests need Chromium or Chrome on the PATH, or in MULLIGAN_CHROMIUM.');
  const browser = await chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
  const context = await browser.newContext({
    viewport,
    locale,
    deviceScaleFactor: scale,
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  context.setDefaultTimeout(60_000);
  context.setDefaultNavigationTimeout(120_000);
  return { browser, page: await context.newPage() };
}
