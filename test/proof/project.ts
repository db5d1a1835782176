import { findsDefect, stepOf, verdict } from "../panel/script.js";
import { configFile, good } from "../repair/project.js";
import { pathWithSandbox } from "../tools.js";

/** The sandbox where there is one. These tests' own code is safe to run without. */
export const sandboxEnv = { PATH: pathWithSandbox(), CONVERGE_ALLOW_UNCONFINED: "true" };

export const path = "src/cart.js";
export const testFile = "node --test-reporter=tap {file}";

export const project = (config = {}) => ({
  [path]: good,
  "test/cart.test.js": 'const { test } = require("node:test");\nconst cart = require("../src/cart.js");\n',
  ...configFile({ checks: { graceSeconds: 0 }, commands: { testFile }, ...config }),
});

export const testOf = (body) => `const assert = require("node:assert");
const cart = require("../src/cart.js");
${body}
`;

export const written = (body, more = {}) => ({
  path: "test/total.test.js",
  test: testOf(body),
  repair: null,
  need: [],
  ...more,
});

export const showsIt = written("assert.equal(cart.total([1, 2]), 3);");
export const defect = { path, quote: "i = 1", title: "The first price is left out", failure: "[1, 2] comes to 2." };

/** Critics that raise the defect, a model that writes `test`, and a verifier that gives `ruling`. */
export const proving =
  ({ test = showsIt, ruling = "confirmed", testShowsIt = true, severity = "high" } = {}) =>
  (call) => {
    if (stepOf(call) === "prove") return typeof test === "function" ? test(call) : test;
    if (stepOf(call) === "verify") return verdict(ruling, { severity, testShowsIt });
    return findsDefect({ ...defect, severity })(call);
  };
