import { t } from '@vscode/l10n';
import * as vscode from 'vscode';

export function isProblem(diagnostic: vscode.Diagnostic): boolean {
  return diagnostic.severity <= vscode.DiagnosticSeverity.Warning;
}

/** Offers "Fix with Mulligan" on errors and warnings. */
export function registerFixAction(): vscode.Disposable {
  const kind = vscode.CodeActionKind.QuickFix;
  return vscode.languages.registerCodeActionsProvider(
    { scheme: 'file' },
    {
      provideCodeActions(document, _range, context) {
        const diagnostics = context.diagnostics.filter(isProblem);
        if (diagnostics.length === 0) return [];
        const title = t('Fix with Mulligan');
        const command = { title, command: 'mulligan.fix', arguments: [document.uri, diagnostics] };
        return [Object.assign(new vscode.CodeAction(title, kind), { diagnostics, command })];
      },
    },
    { providedCodeActionKinds: [kind] },
  );
}
