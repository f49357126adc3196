// Every Node process of a test command loads this first. It finds out what program the process is.
"use strict";
const fs = require("fs");

const RUNNERS = [
  [/\/node_modules\/jest(-cli)?\/bin\/jest\.js$/, "./jest.cjs"],
  [/\/node_modules\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/, "./vitest.cjs"],
  [/\/node_modules\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.c?js)$/, "./mocha.cjs"],
  [/\/node_modules\/ava\/entrypoints\/cli\.m?js$/, "./ava.cjs"],
];

function program() {
  try {
    return require.resolve(process.argv[1]);
  } catch {
    return process.argv[1] || ""; // such as a file in one of Yarn's archives
  }
}

function usesNodesRunner(file) {
  if (process.execArgv.includes("--test")) return true;
  const mayBeATest = !file.includes("/node_modules/") && !process.env.NODE_TEST_CONTEXT && fs.existsSync(file);
  return mayBeATest && /(from |require\()["']node:test["']/.test(fs.readFileSync(file, "utf8"));
}

if (require("worker_threads").isMainThread) {
  const file = program();
  const runner = RUNNERS.find(([pattern]) => pattern.test(file));
  if (runner) require(runner[1]).take(file);
  else if (usesNodesRunner(file)) require("./node-test.cjs").take();
  else require("./wrapper.cjs").take(file);
}
