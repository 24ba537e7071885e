// The path that Edit, Write and NotebookEdit share: check, preview, check again, write.
import { realTarget } from '../../customize/real-target.ts';
import { contentHash } from '../../platform/hash.ts';
import { hasCode, messageOf } from '../../platform/errors.ts';
import { clipEnd } from '../../text/clip.ts';
import { decodeText, PLAIN_UTF8 } from '../../text/encoding.ts';
import { splice, type Replacement } from '../../text/splice.ts';
import { ToolError, type Diagnostic, type PreparedCall, type ToolContext, type ToolOutput } from '../tool.ts';
import { dirtyEditor } from '../unsaved.ts';
import { loadFile, statIfPresent, type LoadedFile } from './load.ts';
import { missingPath } from './missing.ts';
import { pathForModel, resolvePath } from './paths.ts';
import { writeInPlace } from './write-in-place.ts';

const MAX_DIAGNOSTICS = 20;

export interface Change {
  replacements: Replacement[];
  /** What the model is told once it is written. */
  report: string;
}

interface ChangeRequest {
  path: string;
  mayCreate: boolean;
  /** `text` is empty for a file that does not exist. `name` is the path as the model should read it. */
  plan(file: { text: string; name: string; exists: boolean }): Change;
}

function describeDiagnostics(name: string, diagnostics: Diagnostic[]): string {
  if (diagnostics.length === 0) return '';
  const lines = diagnostics
    .toSorted((a, b) => a.severity.localeCompare(b.severity) || a.line - b.line)
    .slice(0, MAX_DIAGNOSTICS)
    .map(({ line, severity, message }) => `${name}:${line}: ${severity}: ${clipEnd(message, 500)}`);
  if (diagnostics.length > lines.length) lines.push(`and ${diagnostics.length - lines.length} more`);
  return `\n\nThe editor reports new problems:\n${lines.join('\n')}`;
}

/**
 * This runs before permission is judged. Nothing of a file is looked at unless the model has already been
 * allowed to read it, so no error can tell of a file that a rule protects.
 */
async function loadSeen(path: string, real: string, mayCreate: boolean, context: ToolContext) {
  const seen = context.state.seen.get(real);
  const unread = new ToolError(
    'missingContext',
    `You have not read ${path} yet. Read it, then make the change.`,
  );
  if (seen === undefined) {
    const stats = await statIfPresent(real);
    if (stats?.isFile() || dirtyEditor(context.buffers, real) !== undefined) throw unread;
  }
  const file = await loadFile(real, context.buffers);
  if (!file && !mayCreate) throw context.mayRead(path) ? await missingPath(path, context) : unread;
  if (file && file.hash !== seen) {
    throw new ToolError(
      'missingContext',
      `${path} has changed since you last read it, perhaps by the user or a formatter. Read it again, then make the change.`,
    );
  }
  return file;
}

function editableText(path: string, file: LoadedFile | undefined) {
  if (!file) return { ...PLAIN_UTF8, text: '' };
  if (file.unsaved?.reencoded) {
    throw new ToolError(
      'missingContext',
      `${path} has unsaved text that its encoding cannot hold. Ask the user to save it, then read it again.`,
    );
  }
  const decoded = file.unsaved?.decoded ?? decodeText(file.bytes);
  if (!decoded)
    throw new ToolError('badParameters', `${path} is a binary file, and this tool changes only text.`);
  return decoded;
}

export async function prepareChange(request: ChangeRequest, context: ToolContext): Promise<PreparedCall> {
  const { buffers, state } = context;
  const path = resolvePath(state.cwd, request.path);
  const real = realTarget(path);
  const name = pathForModel(state.cwd, path);
  const file = await loadSeen(path, real, request.mayCreate, context);
  const before = editableText(path, file);
  const { replacements, report } = request.plan({ text: before.text, name, exists: file !== undefined });
  const after = splice(file?.bytes ?? new Uint8Array(), before, replacements);

  async function run(): Promise<ToolOutput> {
    const newDiagnostics = await buffers?.watchDiagnostics(dirtyEditor(buffers, real) ?? path);
    const now = await loadFile(real, buffers);
    const editorPath = dirtyEditor(buffers, real);
    const typed = editorPath && buffers?.unsavedText(editorPath)?.toWellFormed();
    if (now?.hash !== file?.hash || typed !== now?.unsaved?.decoded.text || realTarget(path) !== real) {
      throw new ToolError(
        'missingContext',
        `${path} changed while this call was waiting, so nothing was written. Read it again, then make the change.`,
      );
    }
    context.signal.throwIfAborted();
    try {
      writeInPlace(real, after.bytes);
    } catch (error) {
      if (!hasCode(error, 'ENOSPC', 'EDQUOT', 'EFBIG')) throw error;
      const content = `There is no room to write ${path} (${messageOf(error)}). Tell the user.`;
      return { content, isError: true };
    }
    await buffers?.reload(editorPath ?? path);
    const saved = now?.unsaved ? " The user's unsaved changes to it were saved with yours." : '';
    return {
      content: report + saved + describeDiagnostics(name, (await newDiagnostics?.()) ?? []),
      state: { seen: { [real]: contentHash(after.bytes) } },
    };
  }

  return {
    access: { kind: 'edit', path },
    writes: [real],
    preview: { path, before: before.text, after: after.text },
    run,
  };
}
