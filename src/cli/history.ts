// The commands that list, compare, name and move history.
import { statSync } from 'node:fs';
import path from 'node:path';
import type { TimelineNode } from '../protocol/timeline.ts';
import { clipEnd } from '../text/clip.ts';
import { remarkOnNotices, withApp } from './connection.ts';
import { type CommonOptions, hintAtProject } from './places.ts';
import { columns, confirm, counts, dateText, print, printable, printJson } from './terminal.ts';

const LABEL_WIDTH = 70;
const OUTPUT_LEFT_OUT = ' What commands printed is left out; --with-output keeps it.';

export function sessions(options: CommonOptions): Promise<void> {
  return withApp({ ...options, session: undefined }, 'new', async ({ requests }) => {
    const all = await requests.listSessions({ query: '' });
    if (options.json) return printJson(all.map(({ id, title, updated }) => ({ id, title, updated })));
    print(
      columns(all.map(({ id, title, updated }) => [id, dateText(updated), title])) ||
        `No sessions yet.${await hintAtProject(options)}`,
    );
  });
}

export function checkpoints(options: CommonOptions): Promise<void> {
  return withApp(options, 'latestOrNew', async (app) => {
    await app.idle();
    const pages: TimelineNode[][] = [];
    for (let more = true; more;) {
      const page = await app.requests.findNodes({ before: pages[0]?.[0]?.number });
      pages.unshift(page.nodes);
      more = page.more;
    }
    await remarkOnNotices(app);
    if (options.json) return printJson(pages.flat());
    print(columns(pages.flat().map(checkpointRow)) || `No checkpoints yet.${await hintAtProject(options)}`);
  });
}

function checkpointRow(node: TimelineNode): (string | number)[] {
  const remarks = [!node.onBranch && 'other branch', node.failure, node.problem].filter(Boolean).join('; ');
  const label = node.name ?? `${node.tool ?? ''} ${node.label}`.trim();
  return [
    node.number,
    node.kind,
    dateText(node.time),
    counts(node.changes),
    clipEnd(label, LABEL_WIDTH),
    remarks && `(${remarks})`,
  ];
}

export function checkpoint(name: string | undefined, options: CommonOptions): Promise<void> {
  return withApp(options, 'latestOrNew', async (app) => {
    await app.requests.takeCheckpoint({ name });
    await remarkOnNotices(app);
    const node = (await app.requests.getState()).timeline.nodes.at(-1);
    if (options.json) printJson(node);
    else print(`Checkpoint ${node?.number} was taken.`);
  });
}

export function diff(from: number, to: number | undefined, options: CommonOptions): Promise<void> {
  return withApp(options, 'latest', async (app) => {
    const range = {
      kind: 'between',
      from: { number: from },
      to: to === undefined ? undefined : { number: to },
    } as const;
    const { files, patch } = await app.diff(range);
    if (options.json) return printJson({ files, patch });
    if (files.length === 0) return print('No file differs.');
    print(
      `${columns(files.map((file) => ['', file.action, file.name, file.type === 'text' ? counts(file) : file.type]))}\n`,
    );
    // Into a file or a pipe it must be exact, for `git apply`.
    process.stdout.write(process.stdout.isTTY ? printable(patch) : patch);
  });
}

export function exportSession(
  file: string,
  options: CommonOptions & { withOutput?: boolean },
): Promise<void> {
  return withApp(options, 'latest', async (app) => {
    if (await holdsSomethingElse(file))
      await confirm(`${file} is not an exported session. Replace it?`, options);
    await app.exportSession(path.resolve(file), { withOutput: options.withOutput });
    if (options.json) printJson({ file: path.resolve(file) });
    else print(`Exported to ${file}.${options.withOutput ? '' : OUTPUT_LEFT_OUT}`);
  });
}

async function holdsSomethingElse(file: string): Promise<boolean> {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return false;
  const { readExport } = await import('../app/transfer/export-file.ts');
  return readExport(file).then(
    () => false,
    () => true,
  );
}

export function importSession(file: string, options: CommonOptions): Promise<void> {
  return withApp({ ...options, session: undefined }, 'new', async (app) => {
    await app.importSession(path.resolve(file));
    const { sessionId } = (await app.requests.getState()).status;
    if (options.json) printJson({ sessionId });
    else print(`Imported as session ${sessionId}. No file was changed.`);
  });
}
