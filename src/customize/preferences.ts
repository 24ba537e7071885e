import { z } from 'zod';
import { Effort, PermissionMode } from '../protocol/interaction.ts';

/** The `mulligan.*` editor settings, by their names without that prefix. A limit of 0 means none. */
export const Preferences = z.object({
  model: z.string().default(''),
  smallModel: z.string().default(''),
  fallbackModel: z.string().default(''),
  effort: z.enum(['', ...Effort.options]).default(''),
  baseUrl: z.string().default(''),
  contextWindow: z.number().int().min(0).default(0),
  maxSteps: z.number().int().min(0).default(200),
  sessionBudget: z.number().min(0).default(0),
  permissionMode: z.enum(['', ...PermissionMode.options]).default(''),
  webSearch: z.boolean().default(true),
  'traces.endpoint': z.string().default(''),
  'systemPrompt.override': z.string().default(''),
  'systemPrompt.custom': z.string().default(''),
  'systemPrompt.append': z.string().default(''),
  'checkpoints.enabled': z.boolean().default(true),
  'checkpoints.maxFileMb': z.number().positive().default(64),
  'checkpoints.maxHistoryMb': z.number().positive().default(1024),
  'checkpoints.retentionDays': z.number().positive().default(30),
  'checkpoints.maxCount': z.number().int().min(0).default(0),
  'checkpoints.exclude': z.array(z.string()).default([]),
});
export type Preferences = z.infer<typeof Preferences>;
