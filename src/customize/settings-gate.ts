import type { Scope } from './config-file.ts';

/** What a ConfigChange hook is told. */
export type SettingsChange = { file_path: string; source: string };

/** Notes which settings files change, and can keep each as it was until hooks have let the change through. */
export class SettingsGate {
  /** Whether a hook of the settings in force wants a say. Unset until they have been read once. */
  isGuarded?: boolean;
  /** A file that does not exist has no text. */
  readonly #inForce = new Map<string, string | undefined>();
  readonly #seen = new Map<string, string | undefined>();
  readonly #unheard = new Map<string, SettingsChange>();

  /** The text that counts for a file. An administrator's change always does. */
  textOf(file: string, scope: Scope, onDisk: string | undefined): string | undefined {
    if (this.isGuarded !== undefined && onDisk !== this.#seen.get(file))
      this.#unheard.set(file, {
        file_path: file,
        source: `${scope === 'managed' ? 'policy' : scope}_settings`,
      });
    this.#seen.set(file, onDisk);
    if (!this.isGuarded || scope === 'managed') this.#inForce.set(file, onDisk);
    return this.#inForce.get(file);
  }

  /** Puts each change to `allows` once. Gives whether the settings have to be read again. */
  async review(allows: (change: SettingsChange, isHeld: boolean) => Promise<boolean>): Promise<boolean> {
    let released = false;
    for (const [file, change] of this.#unheard) {
      const text = this.#seen.get(file);
      const isHeld = text !== this.#inForce.get(file);
      const isAllowed = await allows(change, isHeld);
      // It may have changed again meanwhile.
      if (this.#unheard.get(file) === change) this.#unheard.delete(file);
      if (!isHeld || !isAllowed) continue;
      this.#inForce.set(file, text);
      released = true;
    }
    return released;
  }
}
