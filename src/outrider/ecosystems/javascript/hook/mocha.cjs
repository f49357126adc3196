"use strict";
const path = require("path");
const { createRequire } = require("module");
const shared = require("./shared.cjs");

const TIME_TO_END = 500; // milliseconds

function take(file) {
  shared.exitUnlessNeeded();
  const options = shared.isNarrow && hasParallelMode(file) ? ["--no-parallel"] : [];
  shared.changeArguments((words) => shared.withOptions(shared.without(words, /^(--watch|-w)$/), options));
  const loaded = createRequire(file)(homeOf(file));
  const Mocha = loaded.default ?? loaded;
  const report = shared.reporter();
  const ids = new Map();
  watchLoading(Mocha, report);

  // This process may only start another with Node's options, so the hook stays until tests are loaded.
  const { run } = Mocha.prototype;
  Mocha.prototype.run = function (...given) {
    shared.leave();
    const runner = run.apply(this, given);
    listen(runner, report, (test) => ids.get(test.retriedTest?.() ?? test) ?? idOf(test));
    // A test that fails may leave a server open, and Mocha would wait for ever.
    runner.on("end", () => runner.failures && setTimeout(() => process.exit(1), TIME_TO_END).unref());
    return runner;
  };
  const { run: runLoaded } = Mocha.Runner.prototype;
  Mocha.Runner.prototype.run = function (...given) {
    number(this.suite, ids);
    prepare(this.suite);
    return runLoaded.apply(this, given);
  };
}

function homeOf(file) {
  return file.replace(/\/(bin|lib\/cli)\/[^/]+$/, "");
}

function hasParallelMode(file) {
  return parseInt(createRequire(file)(`${homeOf(file)}/package.json`).version) >= 8;
}

/** Mocha ends at the first file that it can't load, and tells no reporter. */
function watchLoading(Mocha, report) {
  let loading = "";
  const { emit } = Mocha.Suite.prototype;
  Mocha.Suite.prototype.emit = function (event, ...rest) {
    if (event === "pre-require" && rest[1]) shared.leave();
    if (event === "pre-require" || event === "post-require") loading = event === "pre-require" ? rest[1] : "";
    return emit.call(this, event, ...rest);
  };
  process.on("exit", () => loading && report(loading, "broken"));
}

/** An id names no file, so in a workspace it begins with the member's folder. */
function idOf(test) {
  const member = path.relative(shared.settings.folder, process.cwd());
  return `${member && `${member}/`}${test.parent?.fullTitle() ?? ""}::${test.title}`;
}

/** Namesakes get the numbers that they have among all tests, whichever of them are run. */
function number(root, ids) {
  const seen = new Map();
  root.eachTest((test) => {
    const id = idOf(test);
    seen.set(id, (seen.get(id) ?? 0) + 1);
    ids.set(test, seen.get(id) > 1 ? `${id} [${seen.get(id)}]` : id);
  });
}

/** All files are loaded even for a few tests, since any of them may set up globals or hooks for the others. */
function prepare(suite) {
  suite.bail(false);
  suite.tests = suite.tests.filter((test) => !test.file || (shared.isSelected(test.file) && shared.isNamed(test.title)));
  suite.suites.forEach(prepare);
}

function listen(runner, report, idFor) {
  runner.on("pass", (test) => report(idFor(test), "passed", "", test.duration));
  runner.on("pending", (test) => report(idFor(test), "skipped"));
  runner.on("fail", (test, error) => {
    const start = test.type === "hook" && test.title.startsWith('"before') ? `${shared.settings.neverStarted}\n` : "";
    report(idFor(test), "failed", start + shared.describeError(error), test.duration);
  });
}

module.exports = { take };
