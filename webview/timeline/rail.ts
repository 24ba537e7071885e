// Draws one row's slice of the rail, and the marker of its checkpoint.
import { css, html, nothing, svg, type TemplateResult } from 'lit';
import { icon } from '../controls/icon.ts';
import type { Detour } from './agent-lanes.ts';
import type { Look } from './describe.ts';
import type { Row } from './rows.ts';

const MARGIN = 18;
const LANE_WIDTH = 20;

const xOf = (lane: number) => MARGIN + lane * LANE_WIDTH;

/** With `cut`, the present branch is drawn as about to be taken back. Without a look, the marker is "now". */
export function rail({ crossing, detour }: Row, height: number, cut: boolean, look?: Look) {
  const { lane, from, to, past } = crossing;
  const [x, middle] = [xOf(lane), height / 2];
  const line = (owner: number, path: string) =>
    svg`<path class=${owner > 0 ? 'side' : cut ? 'main cut' : 'main'} d=${path} />`;
  const bend = (edge: number, y: number) =>
    line(Math.max(edge, lane), `M${xOf(edge)} ${y}Q${xOf(edge)} ${middle} ${x} ${middle}`);
  const widest = detour ? detour.base + Math.max(...detour.above) : Math.max(lane, from ?? 0, ...to, ...past);
  const pinAt = detour ? xOf(detour.base + detour.own) : x;

  return html`<span class="rail" aria-hidden="true">
    <svg width=${xOf(widest) + MARGIN} height=${height}>
      ${from === null ? nothing : bend(from, 0)} ${to.toReversed().map((child) => bend(child, height))}
      ${past.map((other) => line(other, `M${xOf(other)} 0V${height}`))}
      ${detour && agentLines(detour, x, height)}
    </svg>
    <span class="pin" data-agent=${detour?.own ?? nothing} .style=${`left: ${pinAt}px`}
      >${look ? marker(look) : html`<span class="now"></span>`}</span
    >
  </span>`;
}

function agentLines({ base, above, below, leaves, rejoins }: Detour, railX: number, height: number) {
  const middle = height / 2;
  const half = (lane: number, y: number, meetsRail: boolean) => {
    const [x, turn] = [xOf(base + lane), (y + middle) / 2];
    const path = meetsRail
      ? `M${railX} ${y}C${railX} ${turn} ${x} ${y} ${x} ${middle}`
      : `M${x} ${y}V${middle}`;
    return svg`<path data-agent=${lane} d=${path} />`;
  };
  return [...above.map((lane) => half(lane, 0, leaves)), ...below.map((lane) => half(lane, height, rejoins))];
}

export function marker({ tone, glyph }: Look): TemplateResult {
  return html`<span class="marker ${tone}">${icon(glyph)}</span>`;
}

export const railStyles = css`
  .rail {
    position: relative;
    display: flex;
    flex: none;
  }
  path {
    fill: none;
  }
  path.main {
    stroke: var(--present);
    stroke-width: 2;
  }
  path.cut {
    stroke: var(--removed);
    stroke-dasharray: 3.5;
  }
  path.side {
    stroke: var(--abandoned);
    stroke-width: 1.5;
  }
  path[data-agent] {
    stroke: var(--agent);
    stroke-width: 1.5;
  }
  [data-agent='0'] {
    --agent: color-mix(in srgb, var(--vscode-terminal-ansiMagenta) 70%, var(--vscode-foreground));
  }
  [data-agent='1'] {
    --agent: var(--vscode-terminal-ansiCyan);
  }
  [data-agent='2'] {
    --agent: var(--vscode-gitDecoration-modifiedResourceForeground);
  }
  .pin {
    position: absolute;
    top: 50%;
    display: flex;
    translate: -50% -50%;
  }
  .marker {
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    width: 20px;
    height: 20px;
    border: 1.5px solid var(--tone);
    border-radius: 50%;
    background: color-mix(in srgb, var(--tone) 14%, var(--surface));
    color: var(--tone);
  }
  .marker mulligan-icon {
    font-size: 12px;
  }
  .marker.prompt {
    --tone: var(--present);
    width: 22px;
    height: 22px;
    background: var(--tone);
    color: var(--surface);
  }
  .marker.change {
    --tone: var(--present);
  }
  .marker.quiet {
    --tone: var(--abandoned);
    background: var(--surface);
    color: var(--muted);
  }
  .marker.failure {
    --tone: var(--vscode-errorForeground);
  }
  .marker.agent {
    --tone: var(--agent, var(--present));
  }
  .marker.manual {
    --tone: var(--added);
    border-radius: 5px;
  }
  .marker.restore {
    --tone: var(--vscode-charts-purple);
    border-radius: 5px;
  }
  .marker.summary {
    --tone: var(--vscode-terminal-ansiCyan);
    border-radius: 5px;
  }
  .marker.outside {
    --tone: var(--vscode-editorWarning-foreground);
    border-style: dashed;
  }
  .now {
    width: 10px;
    height: 10px;
    border-radius: 50%;
    background: var(--present);
    box-shadow:
      0 0 0 2px var(--surface),
      0 0 0 4px var(--present);
  }
`;
