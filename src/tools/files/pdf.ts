// Pages are copied into a new document, so the API never gets one that is damaged, encrypted or too long.
import type { DocumentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { messageOf } from '../../platform/errors.ts';
import { ToolError } from '../tool.ts';

export const MAX_PDF_PAGES = 10;
const MAX_BYTES = 5_000_000;

function pageRange(pages: string | undefined, total: number): { first: number; last: number } {
  const [, from = '1', dash, to] = /^\s*(\d+)\s*(?:(-)\s*(\d+)?)?\s*$/.exec(pages ?? '1-') ?? [
    undefined,
    '0',
  ];
  const first = Number(from);
  const last = Math.min(dash ? Number(to ?? total) : first, total, first + MAX_PDF_PAGES - 1);
  if (first >= 1 && first <= last) return { first, last };
  throw new ToolError(
    'badParameters',
    `The PDF has ${total} pages. Give pages as one page or a range, such as "2-5".`,
  );
}

async function copyPages(bytes: Uint8Array, pages: string | undefined) {
  const { PDFDocument } = await import('pdf-lib');
  const source = await PDFDocument.load(bytes, { ignoreEncryption: true, updateMetadata: false });
  if (source.isEncrypted) throw new Error('it is encrypted');
  const total = source.getPageCount();
  const { first, last } = pageRange(pages, total);
  const copy = await PDFDocument.create({ updateMetadata: false });
  for (const page of await copy.copyPages(source, source.getPageIndices().slice(first - 1, last))) {
    copy.addPage(page);
  }
  // Object streams would hide the pages from whatever counts them for a request.
  return { first, last, total, data: Buffer.from(await copy.save({ useObjectStreams: false })) };
}

export async function showPdf(bytes: Uint8Array, pages?: string) {
  const { first, last, total, data } = await copyPages(bytes, pages).catch((error: unknown) => {
    if (error instanceof ToolError) throw error;
    throw new ToolError(
      'badParameters',
      `The PDF cannot be opened (${messageOf(error)}). Try pdftotext with Bash.`,
    );
  });
  if (data.length > MAX_BYTES) {
    throw new ToolError(
      'badParameters',
      'Those pages are over 5 MB. Ask for fewer, or try pdftotext with Bash.',
    );
  }
  const document: DocumentBlockParam = {
    type: 'document',
    source: { type: 'base64', media_type: 'application/pdf', data: data.toString('base64') },
  };
  return { document, first, last, total };
}
