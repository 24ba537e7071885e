import { randomUUID } from 'node:crypto';
import type { Boot } from '../../protocol/requests.ts';

interface PageSource {
  boot: Boot;
  script: string;
  stylesheet: string;
  /** Where the extension's own files come from. */
  origin: string;
}

export function pageHtml({ boot, script, stylesheet, origin }: PageSource): string {
  // Modules that the script imports inherit its nonce.
  const nonce = randomUUID();
  // The toolkit's controls read this one from the page, to probe for focus rings with a style of their own.
  const styleNonce = randomUUID();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${origin} 'nonce-${styleNonce}'`,
    `font-src ${origin}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
  return `<!doctype html>
<html lang="${boot.language}">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta property="csp-nonce" content="${styleNonce}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Mulligan</title>
    <link rel="stylesheet" href="${stylesheet}">
    <script id="boot" type="application/json">${JSON.stringify(boot).replaceAll('<', '\\u003c')}</script>
    <script type="module" nonce="${nonce}" src="${script}"></script>
  </head>
  <body></body>
</html>`;
}
