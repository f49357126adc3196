// Node's own runner. Its options have been read by now, so it is started once more.
"use strict";
const { spawnSync } = require("child_process");
const fs = require("fs");
const path = require("path");
const shared = require("./shared.cjs");

const TEST_NAME = /(^|\/)(test\/.*|test|test-[^/]*|[^/]*[._-]test)\.\w+$/;
const LOADABLE = process.features.typescript ? /\.[cm]?[jt]s$/ : /\.[cm]?js$/;
const FORCE_EXIT = "--test-force-exit"; // a test that fails may leave a server open
const COVERAGE = /^--(experimental-test-coverage|test-coverage-\w+=.*)$/;

function take() {
  if (!process.allowedNodeEnvironmentFlags.has("--test-reporter")) return;
  shared.exitUnlessNeeded();
  shared.leave();
  const withoutReporters = (words) => shared.without(words, /^--watch$/, /^--test-reporter(-destination)?$/);
  const { env } = process;
  if (env.NODE_OPTIONS) env.NODE_OPTIONS = withoutReporters(env.NODE_OPTIONS.split(" ")).join(" ");
  let options = withoutReporters(process.execArgv);
  let named = process.argv.slice(1);
  if (shared.isNarrow) {
    options = options.filter((option) => !COVERAGE.test(option));
    if (options.includes("--test")) named = selectedAmong(named.length ? named : ["."]);
    if (!named.length) process.exit(0);
    if (canForceExit() && options.includes("--test")) options.push(FORCE_EXIT);
  }
  const report = shared.beginReport(".jsonl");
  const reporters = [
    ...["--test-reporter=spec", "--test-reporter-destination=stdout"],
    ...[`--test-reporter=${__dirname}/node-reporter.cjs`, `--test-reporter-destination=${report}`],
  ];
  const ended = spawnSync(process.execPath, [...reporters, ...options, ...named], { stdio: "inherit" });
  process.exit(ended.status ?? 1);
}

function canForceExit() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  return major >= 22 || (major === 20 && minor >= 14);
}

/** Each name is a file, a folder or a glob. */
function selectedAmong(names) {
  const files = names.flatMap((name) => {
    if (!fs.existsSync(name)) return fs.globSync ? fs.globSync(name, { exclude: isInstalled }) : [];
    return fs.statSync(name).isDirectory() ? filesIn(name).filter(isFoundByDefault) : [name];
  });
  return [...new Set(files.filter(shared.isSelected))];
}

function isFoundByDefault(file) {
  return TEST_NAME.test(file) && LOADABLE.test(file);
}

function isInstalled(name) {
  return path.basename(name) === "node_modules";
}

function filesIn(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (isInstalled(entry.name) || entry.name.startsWith(".")) return [];
    const file = path.join(folder, entry.name);
    return entry.isDirectory() ? filesIn(file) : [file];
  });
}

module.exports = { take };
