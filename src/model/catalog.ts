import type { ModelCapabilities, ModelInfo as ApiModel } from '@anthropic-ai/sdk/resources/models';
import { Effort } from '../protocol/interaction.ts';
import { DEFAULT_MODEL, SMALL_MODEL, type ModelInfo } from './model.ts';

/** A model, with what a request to it may hold. */
export interface Traits extends ModelInfo {
  thinking: 'adaptive' | 'budget' | 'none';
  canDisableThinking: boolean;
  maxImages: number;
  /** Only what the Models API rules out is left out of a request. */
  lacks?: Record<'image' | 'document' | 'webSearch', boolean>;
}

/** What the picker offers when the server lists nothing. */
export const KNOWN_MODELS = [DEFAULT_MODEL, 'claude-opus-5-6', 'claude-fable-5-2', SMALL_MODEL];

/** Also finds the model in a gateway's id, such as `us.anthropic.claude-haiku-4-5-20251001-v1:0`. */
export function parseModelId(id: string): { line: string; version: number } | undefined {
  const [, line, major, minor = '0'] = /claude-([a-z]+)-(\d)(?:[-.](\d))?(?!\d)/.exec(id) ?? [];
  return line === undefined ? undefined : { line, version: Number(`${major}.${minor}`) };
}

export function traitsFromId(id: string): Traits {
  const parsed = parseModelId(id);
  const plain = { id, efforts: [], canDisableThinking: false, maxImages: 100 };
  if (!parsed) return { ...plain, name: id, contextWindow: 128_000, maxOutput: 16_384, thinking: 'none' };

  const { line, version } = parsed;
  const name = `Claude ${line.charAt(0).toUpperCase()}${line.slice(1)} ${version}`;
  if (version < 4.6) return { ...plain, name, contextWindow: 200_000, maxOutput: 64_000, thinking: 'budget' };
  return {
    id,
    name,
    contextWindow: 1_000_000,
    maxOutput: version < 5 ? 64_000 : 128_000,
    efforts: Effort.options.filter((effort) => effort !== 'xhigh' || version > 4.6),
    thinking: 'adaptive',
    canDisableThinking: line === 'haiku',
    maxImages: 600,
  };
}

/** A compatible server may give no more than the id. */
export function traitsFromApi(id: string, model: Partial<ApiModel>): Traits {
  const known = traitsFromId(id);
  const { effort, thinking, image_input, pdf_input, server_tools }: Partial<ModelCapabilities> =
    model.capabilities ?? {};
  const types = thinking?.types;
  return {
    ...known,
    name: model.display_name || known.name,
    contextWindow: model.max_input_tokens || known.contextWindow,
    maxOutput: model.max_tokens || known.maxOutput,
    lacks: {
      image: image_input?.supported === false,
      document: pdf_input?.supported === false,
      webSearch: server_tools?.supported === false || server_tools?.web_search?.supported === false,
    },
    ...(effort && {
      efforts: Effort.options.filter((level) => effort.supported && effort[level]?.supported),
    }),
    ...(types && {
      thinking: types.adaptive?.supported ? 'adaptive' : types.enabled?.supported ? 'budget' : 'none',
      canDisableThinking: types.disabled?.supported ?? false,
    }),
  };
}

const PATIENCE_MS = 1500;
const ASK_AGAIN_MS = 60_000;

/**
 * An answer from the server, with a stand-by. Only the first question is waited for, and only briefly; one that
 * failed is asked again later, in the background.
 */
export function askPatiently<T>(ask: () => Promise<T>, standBy: T): () => Promise<T> {
  let value = standBy;
  let askAt = 0;
  let first: Promise<unknown> | undefined;
  return async () => {
    if (Date.now() >= askAt) {
      askAt = Infinity;
      const asked = ask().then(
        (answer) => (value = answer),
        () => (askAt = Date.now() + ASK_AGAIN_MS),
      );
      first ??= Promise.race([asked, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS).unref())]);
    }
    await first;
    return value;
  };
}
