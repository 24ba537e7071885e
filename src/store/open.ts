import type { Capture, ScanProgress, Store } from './api.ts';
import type { RawCapture } from './capture.ts';
import type { StoreOptions } from './engine.ts';
import { StoreThread } from './thread.ts';
import { describeOverflow } from './wording.ts';

function worded({ overflow, ...capture }: RawCapture): Capture {
  return overflow ? { ...capture, limited: describeOverflow(overflow) } : capture;
}

/**
 * Opens the store in `directory`, making it if need be, and makes an interrupted restore whole. A damaged store, or
 * one from a newer version, is refused untouched. It looks at no workspace file until it is asked to.
 */
export async function openStore(options: StoreOptions): Promise<Store> {
  const watchers = new Map<number, ((progress: ScanProgress) => void) | undefined>();
  const thread = new StoreThread((id, progress) => watchers.get(id)?.(progress));
  try {
    await thread.call((remote) => remote.open(options));
  } catch (error) {
    await thread.stop();
    throw error;
  }
  let scans = 0;
  let closing: Promise<void> | undefined;
  const call: StoreThread['call'] = (request) =>
    closing ? Promise.reject(new Error('The store is closed.')) : thread.call(request);

  return {
    async scan({ onProgress, signal } = {}) {
      signal?.throwIfAborted();
      const id = ++scans;
      const cancel = () => void Promise.allSettled([call((remote) => remote.cancelScan(id))]);
      watchers.set(id, onProgress);
      signal?.addEventListener('abort', cancel);
      try {
        return worded(await call((remote) => remote.scan(id, onProgress !== undefined)));
      } catch (error) {
        signal?.throwIfAborted();
        throw error;
      } finally {
        watchers.delete(id);
        signal?.removeEventListener('abort', cancel);
      }
    },
    current: () => call((remote) => remote.current()).then(worded),
    beginStep: (step, scope) => call((remote) => remote.beginStep(step, scope)).then(worded),
    detachStep: (step) => call((remote) => remote.detachStep(step)),
    endStep: (step, end) => call((remote) => remote.endStep(step, end)).then(worded),
    noteEditorSave: (path) => call((remote) => remote.noteEditorSave(path)),
    changes: (query) => call((remote) => remote.changes(query)),
    changesAcross: (from, to, paths) => call((remote) => remote.changesAcross(from, to, paths)),
    read: (hash) => call((remote) => remote.read(hash)),
    history: (path) => call((remote) => remote.history(path)),
    blame: (path, unsaved) => call((remote) => remote.blame(path, unsaved)),
    planRestore: (request) => call((remote) => remote.planRestore(request)),
    applyRestore: (request) => call((remote) => remote.applyRestore(request)),
    discardPlan: (planId) => call((remote) => remote.discardPlan(planId)),
    takeRecovered: (sessionId) => call((remote) => remote.takeRecovered(sessionId)),
    retain: (checkpoint) => call((remote) => remote.retain(checkpoint)),
    pruned: (sessionId) => call((remote) => remote.pruned(sessionId)),
    oldestPosition: () => call((remote) => remote.oldestPosition()),
    hold: (sessionId) => call((remote) => remote.hold(sessionId)),
    release: (sessionId) => call((remote) => remote.release(sessionId)),
    forget: (sessionId, heirs = []) => call((remote) => remote.forget(sessionId, heirs)),
    exportHistory: (own) => call((remote) => remote.exportHistory(own)),
    privateAmong: (own, paths) => call((remote) => remote.privateAmong(own, paths)),
    privateVersions: (own) => call((remote) => remote.privateVersions(own)),
    importHistory: (importId, sessionId, bundle) =>
      call((remote) => remote.importHistory(importId, sessionId, bundle)),
    setLimits: (limits) => call((remote) => remote.setLimits(limits)),
    close: () => (closing ??= thread.call((remote) => remote.close()).finally(() => thread.stop())),
  };
}
