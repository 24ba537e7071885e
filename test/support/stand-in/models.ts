const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];

const CURRENT = {
  contextWindow: 1_000_000,
  maxOutput: 128_000,
  thinking: ['adaptive'],
  efforts: EFFORTS,
  minimumCached: 512,
  /** Whether it has the 5.x rules: bound thinking, no prefill, no sampling parameters, system messages. */
  current: true,
  forcedTools: false,
};
const OLDER = {
  ...CURRENT,
  contextWindow: 200_000,
  maxOutput: 64_000,
  efforts: [],
  current: false,
  forcedTools: true,
};

export type Served = typeof CURRENT;

export const MODELS: Record<string, Served> = {
  'claude-sonnet-5-6': CURRENT,
  'claude-opus-5-6': CURRENT,
  'claude-fable-5-2': CURRENT,
  'claude-haiku-5-5': { ...CURRENT, thinking: ['adaptive', 'disabled'], forcedTools: true },
  'claude-opus-5-5': CURRENT,
  'claude-sonnet-5-5': { ...CURRENT, thinking: ['adaptive', 'between_tools'] },
  'claude-haiku-4-5': { ...OLDER, thinking: ['enabled', 'disabled'], minimumCached: 4096 },
};

interface Options {
  contextWindow?: number;
  otherModels?: string[];
  capabilities?: object;
}

export function modelFor(id: string, { contextWindow, otherModels }: Options): Served | undefined {
  const model = otherModels?.includes(id) ? { ...OLDER, thinking: [], minimumCached: Infinity } : MODELS[id];
  return model && { ...model, contextWindow: contextWindow ?? model.contextWindow };
}

export function describeModel(id: string, options: Options) {
  const model = modelFor(id, options);
  const support = (all: string[], supported: string[]) =>
    Object.fromEntries(all.map((name) => [name, { supported: supported.includes(name) }]));
  const [, line, version] = /^claude-([a-z]+)-(.*)$/.exec(id) ?? [];
  return {
    type: 'model',
    id,
    display_name: line ? `Claude ${line[0].toUpperCase()}${line.slice(1)} ${version.replace('-', '.')}` : id,
    created_at: '2026-10-21T00:00:00Z',
    lifecycle: 'active',
    line: line ?? null,
    max_input_tokens: model.contextWindow,
    max_tokens: model.maxOutput,
    capabilities: {
      ...options.capabilities,
      effort: { supported: model.efforts.length > 0, ...support(EFFORTS, model.efforts) },
      thinking: {
        supported: model.thinking.length > 0,
        types: support(['adaptive', 'between_tools', 'disabled', 'enabled'], model.thinking),
      },
    },
  };
}
