import { html, LitElement, type PropertyValues } from 'lit';
import { customElement, property } from 'lit/decorators.js';
import { unsafeHTML } from 'lit/directives/unsafe-html.js';
import '../controls/icon.ts';
import { sharedStyles } from '../controls/styles.ts';
import { attempt, host, succeeds } from '../host.ts';
import { splitLine } from './paths.ts';
import { BlockRenderer } from './render.ts';
import { markdownStyles } from './styles.ts';

/** While streaming, wait this many times as long as the last render took. One huge block then stays cheap too. */
const REST_FACTOR = 10;
const LEAST_REST_MS = 50;
const COPIED_MS = 1500;

@customElement('mulligan-markdown')
export class Markdown extends LitElement {
  static override styles = [sharedStyles, markdownStyles];

  @property({ attribute: false }) text = '';
  @property({ attribute: false }) streaming = false;
  readonly #renderer = new BlockRenderer();
  #restUntil = 0;

  override scheduleUpdate(): void | Promise<unknown> {
    const rest = this.#restUntil - performance.now();
    if (!this.streaming || rest <= 0) return super.scheduleUpdate();
    return new Promise((resolve) => setTimeout(resolve, rest)).then(() => super.scheduleUpdate());
  }

  override update(changed: PropertyValues): void {
    const started = performance.now();
    super.update(changed);
    if (!this.streaming) return;
    // Layout is most of the cost, so it has to happen before the clock is read.
    this.getBoundingClientRect();
    this.#restUntil = started + Math.max(LEAST_REST_MS, (performance.now() - started) * REST_FACTOR);
  }

  override render() {
    const blocks = this.#renderer.render(this.text, this.streaming);
    return html`<div class="blocks" @click=${onClick}>${blocks.map((block) => unsafeHTML(block))}</div>`;
  }
}

function onClick(event: MouseEvent): void {
  const target = event.target instanceof Element ? event.target.closest<HTMLElement>('a, button') : null;
  if (!target) return;
  event.preventDefault();
  // VS Code would open the link a second time.
  event.stopPropagation();
  void (target instanceof HTMLAnchorElement ? attempt(follow(target)) : useCode(target));
}

async function follow(link: HTMLAnchorElement): Promise<void> {
  const { path, line } = link.dataset;
  if (path) return host.openFile({ path, line: line ? Number(line) : undefined });
  const href = link.getAttribute('href') ?? '';
  if (/^(?:https?|mailto):/i.test(href)) return host.openLink({ url: href });
  if (!href.startsWith('#')) return host.openFile(splitLine(decodeURIComponent(href)));
}

async function useCode(button: HTMLElement): Promise<void> {
  const text = button.closest('.code')?.querySelector('code')?.textContent ?? '';
  if (button.dataset.action === 'insert') return attempt(host.insertCode({ text }));
  if (!(await succeeds(host.copyText({ text })))) return;
  button.firstElementChild?.setAttribute('name', 'check');
  setTimeout(() => button.firstElementChild?.setAttribute('name', 'copy'), COPIED_MS);
}
