import * as vscode from 'vscode';
import type { Diagnostic } from '../../tools/tool.ts';
import { nextEvent } from '../events.ts';
import { isProblem } from '../fix-action.ts';
import { fileDocuments, isFile, labelOf, uriOf } from '../paths.ts';
import { hasTab, sameUri } from '../tabs.ts';

const FIRST_REPORT_MS = 1000;
/** Servers often report syntax first and types a moment later. */
const SECOND_REPORT_MS = 250;
const MAX_PROBLEMS = 200;

function describeProblem(diagnostic: vscode.Diagnostic): Diagnostic {
  return {
    line: diagnostic.range.start.line + 1,
    severity: diagnostic.severity === vscode.DiagnosticSeverity.Error ? 'error' : 'warning',
    message: diagnostic.message,
  };
}

export async function watchDiagnostics(path: string): Promise<() => Promise<Diagnostic[]>> {
  const uri = uriOf(path);
  const problems = () => vscode.languages.getDiagnostics(uri).filter(isProblem).map(describeProblem);
  const reported = (ms: number) =>
    nextEvent(
      vscode.languages.onDidChangeDiagnostics,
      ({ uris }) => uris.some((each) => sameUri(each, uri)),
      ms,
    );
  const before = problems();
  // Language servers check open files. Waiting for any other would only slow each edit.
  const checked =
    hasTab(uri) && fileDocuments().some((each) => sameUri(each.uri, uri) && each.languageId !== 'plaintext');
  return async () => {
    if (checked && (await reported(FIRST_REPORT_MS))) await reported(SECOND_REPORT_MS);
    // An edit moves lines, so an old problem is known by its message.
    const old = Map.groupBy(before, (problem) => problem.message);
    return problems().filter((problem) => !old.get(problem.message)?.pop());
  };
}

/** The Problems view for the model, errors first. */
export function problemsText(): string {
  const problems = vscode.languages
    .getDiagnostics()
    .filter(([uri]) => isFile(uri))
    .flatMap(([uri, diagnostics]) => diagnostics.filter(isProblem).map((diagnostic) => ({ uri, diagnostic })))
    .sort((a, b) => a.diagnostic.severity - b.diagnostic.severity);
  const lines = problems.slice(0, MAX_PROBLEMS).map(({ uri, diagnostic }) => problemLine(uri, diagnostic));
  if (problems.length > MAX_PROBLEMS) lines.push(`[${problems.length - MAX_PROBLEMS} more left out]`);
  return lines.join('\n') || 'The editor reports no errors or warnings.';
}

export function problemLine(uri: vscode.Uri, diagnostic: vscode.Diagnostic): string {
  const { line, severity, message } = describeProblem(diagnostic);
  return `${labelOf(uri)}:${line}: ${severity}: ${message}`;
}
