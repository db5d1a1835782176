import { z } from "zod";
import { problemOf } from "../../src/app/log.js";
import { ConvergeError } from "../../src/core/errors.js";
import { Stale } from "../../src/github/errors.js";

function thrownBy(fail) {
  try {
    fail();
  } catch (error) {
    return error;
  }
}

test("an unexpected error is logged with its stack, and its cause's", () => {
  const cause = thrownBy((pull) => pull.head);
  const { problem, stack } = problemOf(new Error("The look failed.", { cause }));
  expect(problem).toBe("Converge failed unexpectedly: Error: The look failed.");
  expect(stack[0]).toMatch(/^at .*log\.test\.ts:\d+/);
  expect(problemOf(cause).problem).toContain("Cannot read properties of undefined (reading 'head')");
  expect(problemOf(cause).stack[0]).toBe(stack[stack.findIndex((line) => line.startsWith("caused by TypeError")) + 1]);
});

test.each([
  ["JSON", () => JSON.parse("private source")],
  ["a schema", () => z.strictObject({}).parse({ private: 1 })],
  ["a header", () => new Headers({ authorization: "private\nkey" })],
  ["a regular expression", () => new RegExp("private".concat("("))],
  ["lines that look like frames", () => failWith("Bad input:\n    at private (source.js:1:1)")],
  ["a quotation", () => failWith("No such file, open 'private.js'")],
  ["a password", () => failWith("No route to redis://:private@127.0.0.1")],
  ["a key", () => failWith("Bad key sk-private0123456789abcdef")],
  ["a request", () => failWith("Failed.", { request: { body: "private" } })],
])("what an error holds of %s is not logged", (_name, fail) => {
  expect(JSON.stringify(problemOf(thrownBy(fail)))).not.toContain("private");
});

function failWith(message, fields = {}) {
  throw Object.assign(new Error(message), fields);
}

test("a failure whose cause is known has no stack", () => {
  const known = [
    new ConvergeError("Bad config."),
    new Stale("the head moved"),
    Object.assign(new Error(), { status: 422 }),
  ];
  expect(known.map((error) => problemOf(error).stack)).toEqual([undefined, undefined, undefined]);
});
