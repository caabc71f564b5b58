// The library is in the same bundle as the command line, and is loaded by the first call.
const { loadBundle } = require('../bin/bundle.js');

let library;

exports.openProject = async (options) => {
  library ??= loadBundle('other').exports.loadLibrary();
  return (await library).openProject(options);
};
