const hooks = new Set<() => void>();

/** Runs `hook` if the process exits before the returned function is called. With no hooks, nothing is listening. */
export function onProcessExit(hook: () => void): () => void {
  if (hooks.size === 0) process.on('exit', runHooks);
  hooks.add(hook);
  return () => {
    hooks.delete(hook);
    if (hooks.size === 0) process.off('exit', runHooks);
  };
}

function runHooks(): void {
  for (const hook of hooks) {
    try {
      hook();
    } catch {
      // Nobody is left to tell, and the other hooks must still run.
    }
  }
}
