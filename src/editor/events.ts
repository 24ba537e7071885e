import type * as vscode from 'vscode';

/** Resolves to whether a matching event came in time. */
export function nextEvent<T>(event: vscode.Event<T>, matches: (value: T) => boolean, ms: number) {
  return new Promise<boolean>((resolve) => {
    const finish = (came: boolean) => {
      clearTimeout(timer);
      listener.dispose();
      resolve(came);
    };
    const timer = setTimeout(finish, ms, false);
    const listener = event((value) => matches(value) && finish(true));
  });
}

/** However often it is called within `ms`, `action` runs once, at the end of that time. */
export function coalesced(action: () => void, ms: number): () => void {
  let timer: NodeJS.Timeout | undefined;
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      action();
    }, ms);
  };
}
