// What a point on the timeline means for the conversation, and for the files.
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import type { Point } from '../../protocol/timeline.ts';
import type { Checkpoint } from '../../session/checkpoint.ts';
import type { RestoreTarget } from '../../store/api.ts';
import type { Session } from '../session/session.ts';

function isBeforeStep({ entry }: Checkpoint, point: Point): boolean {
  return point.before === true && entry.type === 'result';
}

/** The last entry of the conversation as it was then. */
export function headAt({ conversation }: Session, point: Point): number | null {
  const checkpoint = conversation.checkpoint(point.number);
  const { entry } = checkpoint;
  return entry.type === 'prompt' || isBeforeStep(checkpoint, point) ? entry.parent : entry.id;
}

/** The files as they were then. Wait for the checkpointer first. */
export function targetAt({ conversation, checkpointer }: Session, point: Point): RestoreTarget {
  const checkpoint = conversation.checkpoint(point.number);
  const { files = {}, entry } = checkpoint;
  const position = isBeforeStep(checkpoint, point) ? (files.from ?? files.position) : files.position;
  if (position === undefined || checkpointer.isPruned(checkpoint)) {
    throw new UserError(
      t(
        'The files of checkpoint {0} are not available. {1} You can still rewind the conversation to it.',
        point.number,
        checkpointer.problemOf(checkpoint) ?? '',
      ),
    );
  }
  return {
    position,
    time: entry.time,
    scanned: files.scanned ?? false,
    git: files.git ?? [],
    importId: files.importId,
  };
}

/** For an imported checkpoint, the files that did not come with it count as the session first found them here. */
export function wholeTargetAt(session: Session, point: Point): RestoreTarget {
  const target = targetAt(session, point);
  return target.importId === undefined ? target : { ...target, base: firstPosition(session) };
}

/** The oldest state of this workspace that the session still has. */
export function firstPosition({ conversation, checkpointer }: Session): number | undefined {
  const first = conversation.checkpoints.find((each) => checkpointer.isKept(each) && !each.files?.importId);
  return first?.files?.from ?? first?.files?.position;
}

export function targetIfKept(session: Session, point: Point): RestoreTarget | undefined {
  const checkpoint = session.conversation.checkpoint(point.number);
  return session.checkpointer.problemOf(checkpoint) === undefined ? targetAt(session, point) : undefined;
}

export function pointText({ conversation }: Session, point: Point): string {
  const checkpoint = conversation.checkpoint(point.number);
  if (checkpoint.entry.type !== 'result') return t('checkpoint {0}', point.number);
  return point.before ? t('just before step {0}', point.number) : t('just after step {0}', point.number);
}
