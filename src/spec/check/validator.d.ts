/** `import validate from './schema.ts?validator'` is ajv's validator, made by compile-validator.js. */
declare module '*?validator' {
  const validate: import('ajv').ValidateFunction;
  export default validate;
}
