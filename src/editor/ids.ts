// Names that VS Code knows Mulligan's things by.
export const VIEW_ID = 'mulligan.panel';
export const TAB_TYPE = 'mulligan.tab';
/** A version of a file from the store. The query is its hash. */
export const STORED_SCHEME = 'mulligan';
export const API_KEY_SECRET = 'apiKey';
