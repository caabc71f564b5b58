export const MIB = 1024 * 1024;

/** Far above real use. Past one, shellform refuses at once rather than run out of memory. */
export const LIMITS = {
  specBytes: 16 * MIB,
  /** A file read by an expression, or a script file. */
  fileBytes: 64 * MIB,
  /** All the helpers of one block. They are kept in the state. */
  helperBytes: 4 * MIB,
  resultBytes: 16 * MIB,
  /** YAML nodes in one document once aliases are expanded. */
  yamlNodes: 2_000_000,
  /** Of YAML, JSON and expressions. */
  nesting: 100,
  moduleNesting: 32,
  instances: 100_000,
  rangeLength: 1_000_000,
} as const;
