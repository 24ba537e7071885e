import { t } from '@vscode/l10n';
import { contextOf } from '../../agent/context.ts';
import { draftLesson, lessonPrompt, type LessonSource } from '../../agent/recovery/lesson.ts';
import { askAbout } from '../../agent/summarizer.ts';
import { untilAborted } from '../../platform/abort.ts';
import { displayPath } from '../../platform/paths.ts';
import type { Point } from '../../protocol/timeline.ts';
import type { Session } from '../session/session.ts';
import { ModelCalls } from '../turn/model-calls.ts';
import { attemptsIn } from '../turn/recovery.ts';
import { headAt, targetIfKept } from './points.ts';

/** The model's draft or, if it cannot be had, one made from the failure events. */
export async function writeLesson(session: Session, to: Point, signal: AbortSignal): Promise<string> {
  const source = await untilAborted(lessonSource(session, to), signal);
  try {
    return await session.withProgress(t('Drafting the lesson'), async () => {
      const summarizer = await new ModelCalls(session, signal).summarizer();
      return askAbout(contextOf(session.conversation.branch), lessonPrompt(source), summarizer);
    });
  } catch (error) {
    signal.throwIfAborted();
    session.workspace.report(error);
    return draftLesson(source);
  }
}

async function lessonSource(session: Session, to: Point): Promise<LessonSource> {
  const { conversation, workspace, ownership: own } = session;
  const kept = conversation.branchTo(headAt(session, to));
  const { entries } = conversation.branch;
  const firstDropped = entries.find((entry) => !kept.has(entry.id) && 'mark' in entry);
  const firstTurn =
    (firstDropped && 'mark' in firstDropped && conversation.find(firstDropped.mark?.number)?.turn) ||
    conversation.branch.turn;
  const start = conversation.branch.indexOf(conversation.find(firstTurn)?.entry.id ?? null);
  const recent = entries.slice(Math.max(0, start));
  const target = targetIfKept(session, to);
  const changes = target
    ? await workspace
        .withStore((store) =>
          store.changes({ from: target.position, to: 'now', importId: target.importId, own }),
        )
        // The conversation can be rewound without the store.
        .catch((error: unknown) => (workspace.report(error), []))
    : [];
  return {
    prompts: recent.flatMap((entry) => (entry.type === 'prompt' ? [entry.text] : [])),
    attempts: attemptsIn(conversation, recent).filter(
      ({ checkpoint }) => !kept.has(conversation.checkpoint(checkpoint).entry.id),
    ),
    changes: changes.map(({ path, added, removed }) => ({
      name: displayPath(workspace.roots, path),
      added,
      removed,
    })),
  };
}
