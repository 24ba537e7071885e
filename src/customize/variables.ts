/** Replaces each `${NAME}` that has a value, and leaves the others as they are written. */
export function expandVariables(text: string, values: Record<string, string | undefined>): string {
  return text.replace(/\$\{(\w+)\}/g, (written, name: string) =>
    Object.hasOwn(values, name) ? (values[name] ?? written) : written,
  );
}

/** The variable that holds a plugin's option. */
export const optionVariable = (key: string) => `CLAUDE_PLUGIN_OPTION_${key.toUpperCase()}`;

/** Respells each `${user_config.key}` in a plugin's file as its variable. */
export function withOptionVariables(text: string): string {
  return text.replace(/\$\{user_config\.(\w+)\}/g, (_, key: string) => `\${${optionVariable(key)}}`);
}
