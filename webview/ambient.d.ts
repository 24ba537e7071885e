declare module '*.css';

interface Document {
  /** Speaks through the screen reader. TypeScript's own types do not have it yet. */
  ariaNotify?(text: string): void;
}
