declare module '*/cel-js/lib/parser.js' {
  import type { ASTNode } from '@marcbachmann/cel-js';

  export class Parser {
    constructor(
      limits: Record<'maxAstNodes' | 'maxDepth' | 'maxListElements' | 'maxMapEntries' | 'maxCallArguments', number>,
      registry: { findMacro(): undefined },
    );
    parse(source: string): ASTNode;
  }
}

declare module '*/cel-js/lib/registry.js';
