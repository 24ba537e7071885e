import type { UnsavedFile } from '../../store/api.ts';
import { unsavedBytes } from '../../tools/unsaved.ts';
import type { Workspace } from '../workspace.ts';

/** The editors' unsaved text: of these files, or of all. */
export async function unsavedFiles({ host }: Workspace, paths?: readonly string[]): Promise<UnsavedFile[]> {
  const buffers = host.editor?.buffers;
  const files = await Promise.all(
    (paths ?? buffers?.dirtyPaths() ?? []).map(async (path) => {
      const bytes = await unsavedBytes(buffers, path);
      return bytes ? [{ path, bytes }] : [];
    }),
  );
  return files.flat();
}
