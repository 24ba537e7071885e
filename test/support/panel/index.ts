/**
 * The panel's real bundle in plain Chromium, talking to a host that the test plays.
 *
 *   await using panel = await openPanel({ state: panelState({ items }), answers: { send: async () => {} } });
 *   await panel.update({ type: 'addItem', item });
 *   expect(panel.calls('send')).toEqual([...]);
 */
import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import { build } from '../../../esbuild.mjs';
import { root } from '../../../scripts/lib/places.mjs';
import { APP_REQUESTS, EDITOR_REQUESTS, type Boot } from '../../../src/protocol/requests.ts';
import { type PanelState, Update } from '../../../src/protocol/state.ts';
import { openBrowser } from '../editor/browser.ts';
import { oncePerRun } from '../once-per-run.ts';
import { panelState } from './samples.ts';
import themes from './themes.json' with { type: 'json' };

export * from './samples.ts';

const ORIGIN = 'http://127.0.0.1';
const REQUESTS = { ...APP_REQUESTS, ...EDITOR_REQUESTS };
const FONTS = {
  'font-family': 'system-ui, Ubuntu, "Droid Sans", sans-serif',
  'font-size': '13px',
  'editor-font-family': '"Droid Sans Mono", monospace',
};

/** Its colours, in themes.json, are those of VS Code's default theme of that kind. */
export type Theme = keyof typeof themes;
export const THEMES = Object.keys(themes) as Theme[];

interface PageOptions {
  state?: PanelState;
  /** By request name. Throwing fails the request; a request that is not listed answers nothing. */
  answers?: Record<string, (input) => unknown>;
  theme?: Theme;
  width?: number;
  height?: number;
  boot?: Partial<Boot>;
}

export type TestPanel = Awaited<ReturnType<typeof openPanel>>;

export async function openPanel({ scale = 1, ...first }: PageOptions & { scale?: number } = {}) {
  const dist = await oncePerRun('webview', (outdir) => build({ outdir, parts: ['webview'] }));
  const { browser, page } = await openBrowser({ scale });
  let options = first;
  let received = [];
  /** Uncaught errors, policy violations, and requests for anything but the bundle. */
  const problems: string[] = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));

  await page.route('**/*', (route) => {
    const { origin, pathname } = new URL(route.request().url());
    if (origin === ORIGIN && pathname === '/') {
      return route.fulfill({ contentType: 'text/html', body: pageHtml(options.boot) });
    }
    if (origin === ORIGIN) return route.fulfill({ path: join(dist, pathname) });
    problems.push(`Requested ${route.request().url()}`);
    return route.abort();
  });
  await page.exposeFunction('toHost', async ({ i, m: name, a: [raw] }) => {
    try {
      const input = REQUESTS[name].input.parse(raw ?? undefined);
      received.push({ name, input });
      const answer = { getState: () => options.state ?? panelState(), ...options.answers }[name];
      return JSON.stringify({ t: 's', i, r: await answer?.(input) });
    } catch (error) {
      return JSON.stringify({ t: 's', i, e: { message: error.message } });
    }
  });
  await page.addInitScript(() => {
    globalThis.acquireVsCodeApi = () => ({
      postMessage: async (message) => postMessage(JSON.parse(await globalThis.toHost(message)), '*'),
      getState: () => JSON.parse(sessionStorage.state ?? 'null') ?? undefined,
      setState: (state) => (sessionStorage.state = JSON.stringify(state)),
    });
  });

  const composer = page.getByRole('textbox', { name: 'Message', exact: true });
  /** Waits until the page has drawn what it has been told. */
  const settle = () =>
    page.evaluate(async () => {
      await new Promise((resolve) => setTimeout(resolve));
      for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
    });

  async function setTheme(theme: Theme) {
    await page.evaluate(
      ([kind, variables]) => {
        const style = document.documentElement.style;
        style.cssText = '';
        for (const [name, value] of Object.entries(variables)) style.setProperty(`--vscode-${name}`, value);
        document.body.dataset.vscodeThemeKind = kind;
        document.body.className = kind;
      },
      [`vscode-${theme}`, { ...FONTS, ...themes[theme] }] as const,
    );
    await settle();
  }

  async function reload() {
    await page.goto(ORIGIN);
    await page.locator('mulligan-shell').waitFor({ state: 'attached' });
    await setTheme(options.theme ?? 'dark');
  }

  /** Starts afresh in the same browser, which is much quicker than opening another. */
  async function load(next: PageOptions = {}) {
    options = next;
    received = [];
    if (page.url().startsWith(ORIGIN)) await page.evaluate(() => sessionStorage.clear());
    await page.setViewportSize({ width: next.width ?? 320, height: next.height ?? 720 });
    await page.mouse.move(0, 0);
    await reload();
  }

  await load(first);
  const close = () => browser.close();
  return {
    page,
    composer,
    problems,
    load,
    /** Keeps the panel's saved state, as VS Code does. */
    reload,
    settle,
    setTheme,
    /** The input of each such request so far. */
    calls: (name: string) => received.filter((call) => call.name === name).map(({ input }) => input),
    async update(...updates: Update[]) {
      const message = JSON.stringify({ t: 'q', m: 'update', a: [Update.array().parse(updates)] });
      await page.evaluate((json) => postMessage(JSON.parse(json), '*'), message);
      await settle();
    },
    /** What axe finds that is serious or critical. */
    async violations() {
      const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
      return violations
        .filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    },
    screenshot: (name: string) => page.screenshot({ path: join(root, 'test-results', `${name}.png`) }),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function pageHtml(boot?: Partial<Boot>) {
  const policy = `default-src 'none'; script-src 'self'; style-src 'self' 'nonce-test'; font-src 'self'; img-src data:`;
  return `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Mulligan</title>
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta property="csp-nonce" content="test">
    <link rel="stylesheet" href="webview.css">
    <script id="boot" type="application/json">${JSON.stringify({ layout: 'side', language: 'en', ...boot })}</script>
    <script type="module" src="webview.js"></script></head><body></body></html>`;
}
