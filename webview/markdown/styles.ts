import { css } from 'lit';

export const markdownStyles = css`
  :host {
    display: block;
    line-height: 1.5;
    overflow-wrap: break-word;
  }
  p,
  ul,
  ol,
  blockquote,
  .code,
  .table {
    margin: 8px 0;
  }
  h1,
  h2,
  h3,
  h4,
  h5,
  h6 {
    margin: 14px 0 6px;
    font-size: 1em;
    font-weight: 600;
    line-height: 1.3;
  }
  h1 {
    font-size: 1.25em;
  }
  h2 {
    font-size: 1.12em;
  }
  .blocks > :first-child {
    margin-top: 0;
  }
  .blocks > :last-child {
    margin-bottom: 0;
  }
  ul,
  ol {
    padding-left: 22px;
  }
  li,
  li > :is(ul, ol) {
    margin: 2px 0;
  }
  strong,
  th {
    font-weight: 600;
  }
  a {
    text-decoration: underline color-mix(in srgb, currentColor 40%, transparent);
    text-underline-offset: 2px;
  }
  blockquote {
    padding-left: 10px;
    border-left: 3px solid var(--border);
    color: var(--muted);
  }
  hr {
    border: 0;
    border-top: 1px solid var(--border);
  }
  code {
    font-family: var(--vscode-editor-font-family);
    font-size: var(--small);
  }
  :not(pre) > code {
    padding: 1px 3px;
    border-radius: 3px;
    background: var(--tint);
    box-decoration-break: clone;
  }
  .table {
    overflow-x: auto;
  }
  table {
    border-collapse: collapse;
  }
  th,
  td {
    padding: 3px 12px 3px 0;
    border-bottom: 1px solid var(--border);
    text-align: start;
    vertical-align: top;
  }
  :is(th, td):last-child {
    padding-right: 0;
  }
  .center {
    text-align: center;
  }
  .right {
    text-align: end;
  }
  .code {
    border: 1px solid var(--border);
    border-radius: var(--radius);
    background: var(--vscode-editor-background);
    overflow: clip;
  }
  .code-bar {
    display: flex;
    align-items: center;
    padding: 2px 2px 0 8px;
    color: var(--muted);
    font-size: var(--tiny);
    user-select: none;
  }
  .code-bar span {
    flex: 1;
  }
  .code-bar mulligan-icon {
    font-size: 14px;
  }
  pre {
    margin: 0;
    padding: 0 8px 8px;
    overflow-x: auto;
    color: var(--vscode-editor-foreground);
    scrollbar-width: thin;
    tab-size: 4;
  }
  /* A theme tells webviews no syntax colours, so these are its nearest interface colours. */
  [class^='hljs-'] {
    color: color-mix(in srgb, var(--token, currentColor) 80%, var(--vscode-editor-foreground));
  }
  .hljs-keyword,
  .hljs-literal,
  .hljs-name,
  .hljs-section,
  .hljs-selector-tag {
    --token: var(--vscode-textLink-foreground);
  }
  .hljs-string,
  .hljs-regexp {
    --token: var(--vscode-debugTokenExpression-string);
  }
  .hljs-number,
  .hljs-symbol {
    --token: var(--added);
  }
  .hljs-title,
  .hljs-built_in,
  .hljs-type,
  .hljs-selector-class {
    --token: var(--vscode-symbolIcon-functionForeground);
  }
  .hljs-attr,
  .hljs-attribute,
  .hljs-variable {
    --token: var(--vscode-symbolIcon-variableForeground);
  }
  .hljs-comment,
  .hljs-meta {
    --token: var(--muted);
    font-style: italic;
  }
  .hljs-addition {
    --token: var(--added);
  }
  .hljs-deletion {
    --token: var(--removed);
  }
`;
