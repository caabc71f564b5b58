import { defineConfig } from 'vitest/config';
import { compileValidator, VALIDATOR_SUFFIX } from './src/spec/check/compile-validator.js';

const needsServices = 'test/**/*.services.test.ts';

const validator = {
  name: 'validator',
  load: (id) => (id.endsWith(VALIDATOR_SUFFIX) ? compileValidator(id.slice(0, -VALIDATOR_SUFFIX.length)) : undefined),
};

export default defineConfig({
  plugins: [validator],
  test: {
    globalSetup: 'test/support/build.ts',
    // Tests spend much of their time waiting for other processes.
    maxWorkers: '100%',
    // Generous: a timeout only ends a hang. No test measures speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    projects: [
      { extends: true, test: { name: 'core', include: ['test/**/*.test.ts'], exclude: [needsServices] } },
      { extends: true, test: { name: 'services', include: [needsServices] } },
    ],
  },
});
