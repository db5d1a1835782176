// Runs a test file with Jest's own framework, but loads modules with Node's loader, once for each worker. Jest's sandbox
// would load the product, the SDKs and GitHub's schemas again for every file, which takes longer than most files' tests.
// So there is no `jest.mock`, and a test must restore any global that it changes.
import { ModernFakeTimers } from "@jest/fake-timers";
import circus from "jest-circus/runner";
import { ModuleMocker } from "jest-mock";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { register } from "tsx/esm/api";

const require = createRequire(import.meta.url);
let loads = 0;

process.setSourceMapsEnabled(true);
register();

/** The framework keeps one file's tests and listeners in its module and under global symbols. */
function freshFramework(path) {
  for (const symbol of Object.getOwnPropertySymbols(globalThis))
    if (["JEST_STATE_SYMBOL", "EVENT_HANDLERS"].includes(symbol.description)) delete globalThis[symbol];
  delete require.cache[path];
  return createRequire(path)(path);
}

export default async function runFile(globalConfig, config, sandbox, _runtime, path, send) {
  const mocks = new ModuleMocker(globalThis);
  const timers = new ModernFakeTimers({ config, global: globalThis });
  const jest = {};
  for (const owner of [mocks, timers])
    for (const name of Object.getOwnPropertyNames(Object.getPrototypeOf(owner))) jest[name] = owner[name].bind(owner);

  const runtime = {
    requireInternalModule: freshFramework,
    requireModule: require,
    unstable_shouldLoadAsEsm: () => true,
    // The query makes Node run the set-up file again for each test file.
    unstable_importModule: (file) => import(`${pathToFileURL(file)}?${loads++}`),
    setGlobalsForRuntime() {},
    enterTestCode() {},
    leaveTestCode() {},
  };

  const { console } = globalThis;
  Object.assign(globalThis, { jest, console: sandbox.global.console });
  // Jest's own formatter knows only the source maps of the sandbox.
  delete Error.prepareStackTrace;
  Error.stackTraceLimit = 20;
  try {
    const environment = { global: globalThis, handleTestEvent: sandbox.handleTestEvent?.bind(sandbox) };
    return await circus.default(globalConfig, config, environment, runtime, path, send);
  } finally {
    mocks.restoreAllMocks();
    timers.dispose();
    globalThis.console = console;
  }
}
