import { isUtf8 } from 'node:buffer';
import stripAnsi from 'strip-ansi';
import { decodeText } from '../../text/encoding.ts';

const HEAD_BYTES = 10_000;
/** Test runners and compilers sum up at the end. */
const TAIL_BYTES = 20_000;

/** As a terminal would leave it: no colours, and only the last state of a progress bar. */
function plain(text: string): string {
  return stripAnsi(text)
    .split('\n')
    .map((line) => line.split('\r').findLast((state) => state !== '') ?? '')
    .join('\n');
}

function readable(bytes: Buffer): string {
  // NULs separate the output of `find -print0` and the like, which is still text.
  const text = plain(decodeText(bytes)?.text ?? bytes.toString().replaceAll('\0', '\n'));
  if (isUtf8(bytes)) return text;
  return `${text}\n[This output is not valid UTF-8 and may look garbled. That is no sign that any file is damaged.]`;
}

/** Where to cut near `offset`: after a line break if one is close, or else between two UTF-8 characters. */
function cutNear(bytes: Buffer, offset: number): number {
  const lineBreak = bytes.subarray(0, offset + 500).indexOf(0x0a, offset);
  if (lineBreak >= 0) return lineBreak + 1;
  let cut = offset;
  while (cut < offset + 3 && ((bytes[cut] ?? 0) & 0xc0) === 0x80) cut++;
  return cut;
}

/** The start and the end of a stream, in bounded memory. */
export class BoundedOutput {
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);
  #total = 0;

  add(chunk: Buffer): void {
    this.#total += chunk.length;
    const room = HEAD_BYTES - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, chunk.subarray(0, room)]);
    this.#tail = Buffer.concat([this.#tail, chunk.subarray(room).subarray(-TAIL_BYTES)]).subarray(
      -TAIL_BYTES,
    );
  }

  text(): string {
    if (this.#total <= HEAD_BYTES + TAIL_BYTES)
      return readable(Buffer.concat([this.#head, this.#tail])).trimEnd();
    const head = this.#head.subarray(0, cutNear(this.#head, HEAD_BYTES - 500));
    const tail = this.#tail.subarray(cutNear(this.#tail, 0));
    const gap = `\n[${this.#total - head.length - tail.length} bytes left out. To see them, filter the output or send it to a file.]\n`;
    return readable(Buffer.concat([head, Buffer.from(gap), tail])).trimEnd();
  }
}

const FLUSH_MS = 50;
const MAX_FLUSH_CHARS = 8000;

/** Passes output on as it comes, at a rate that the panel can draw. Of a flood it passes only the newest part. */
export class LiveOutput {
  readonly #decoder = new TextDecoder();
  readonly #onText: (text: string) => void;
  #pending = '';
  #timer: NodeJS.Timeout | undefined;

  constructor(onText: (text: string) => void) {
    this.#onText = onText;
  }

  add(chunk: Buffer): void {
    const text = this.#decoder.decode(chunk.subarray(-4 * MAX_FLUSH_CHARS), { stream: true });
    this.#pending = (this.#pending + text).slice(-MAX_FLUSH_CHARS);
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#pending !== '') this.#onText(plain(this.#pending).toWellFormed());
    this.#pending = '';
  }
}
