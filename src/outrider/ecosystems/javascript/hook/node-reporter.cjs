// A reporter for Node's own runner.
"use strict";
const path = require("path");
const { fileURLToPath } = require("url");
const { settings, lineFor, describeError } = require("./shared.cjs");

const LONGEST_OUTPUT = 4000;

module.exports = async function* (events) {
  const printed = new Map(); // by file
  const begun = []; // a test, after those that it lies in
  for await (const { type, data } of events) {
    if (type === "test:stderr") {
      const file = fileOf(data);
      printed.set(file, ((printed.get(file) ?? "") + data.message).slice(-LONGEST_OUTPUT));
    } else if (type === "test:start") {
      begun.splice(data.nesting, Infinity, { name: data.name, file: fileOf(data), failure: "" });
    } else if (type === "test:pass" || type === "test:fail") {
      yield* ended(data, begun.slice(0, data.nesting + 1), printed);
    }
  }
};

function fileOf({ file = process.argv[1] ?? "" }) {
  return file.startsWith("file:") ? fileURLToPath(file) : path.resolve(file);
}

function* ended(data, tests, printed) {
  const { file } = tests[0];
  const { error, type, duration_ms: milliseconds } = data.details;
  // A file is listed as a test if it has none, or if it fails outside of them.
  if (data.nesting === 0 && path.resolve(data.name) === file) {
    const isBroken = error && error.failureType !== "subtestsFailed";
    if (isBroken) yield lineFor(file, "broken", printed.get(file) ?? error.message);
    return;
  }
  const id = `${file}::${tests.map((test) => test.name).join(" > ")}`;
  const isLeftOut = Boolean(data.skip || data.todo);
  const failure = error && !isLeftOut ? describe(error, tests.at(-1)) : "";
  for (const test of tests) test.failure ||= failure;
  if (type !== "suite") yield lineFor(id, isLeftOut ? "skipped" : error ? "failed" : "passed", failure, milliseconds);
  else if (failure && error.failureType !== "subtestsFailed") yield lineFor(id, "broken", failure);
}

function describe(error, test) {
  if (error.failureType === "subtestsFailed") return test.failure || error.message;
  const isByAHook = error.failureType === "hookFailed" && error.message.includes("before");
  const start = isByAHook || error.failureType === "cancelledByParent" ? `${settings.neverStarted}\n` : "";
  return start + describeError(error.cause ?? error);
}
