// What the parts of the hook have in common.
"use strict";
const fs = require("fs");
const path = require("path");
const settings = require("./settings.json");

const shims = path.join(__dirname, "bin");
const isNarrow = settings.only.length > 0;

/** From here on, processes are started by tests. If one of them is a runner, its tests are not the project's. */
function leave() {
  const env = process.env;
  env.NODE_OPTIONS = (env.NODE_OPTIONS || "").split(settings.option).join("").trim();
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
  env.PATH = (env.PATH || "").split(":").filter((folder) => folder !== shims).join(":");
}

/** In a workspace, each member starts a runner. */
function exitUnlessNeeded() {
  const here = process.cwd();
  const isAMember = here.startsWith(`${settings.folder}/`);
  if (isNarrow && isAMember && !settings.only.some((file) => file.startsWith(`${here}/`))) process.exit(0);
}

/** By the file's name alone, since tests may be compiled into another folder. */
function isSelected(file) {
  return !isNarrow || settings.only.some((wanted) => path.parse(wanted).name === path.parse(file).name);
}

function isNamed(title) {
  return !settings.names.length || settings.names.some((name) => title.includes(name));
}

/** For Jest and Vitest, unless these arguments choose by name already. */
function optionsForNames(words) {
  if (!settings.names.length || words.some((word) => /^(-t|--test-?name-?pattern)(=|$)/i.test(word))) return [];
  const patterns = settings.names.map((name) => name.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return [`--testNamePattern=(?:${patterns.join("|")})`];
}

/** Gives the file for this runner's report. */
function beginReport(ending) {
  const file = path.join(settings.reports, `${Date.now()}-${process.pid}${ending}`);
  if (settings.failureMark) putOffFailure(file);
  return file;
}

/** A failing test must not hide those of the runners that follow, so the whole command fails in this one's place. */
function putOffFailure(report) {
  const { emit } = process;
  process.emit = function (event, ...rest) {
    const result = emit.call(this, event, ...rest);
    if (event === "exit" && process.exitCode && hasFailure(report)) {
      fs.writeFileSync(settings.failureMark, "");
      process.exitCode = 0;
    }
    return result;
  };
}

function hasFailure(report) {
  return fs.existsSync(report) && /"(status|outcome)":"(failed|broken)"/.test(fs.readFileSync(report, "utf8"));
}

function lineFor(id, outcome, message = "", milliseconds = 0) {
  const whole = (text) => Buffer.from(text).toString(); // without half characters
  return `${JSON.stringify({ id: whole(id), outcome, message: whole(message), seconds: milliseconds / 1000 })}\n`;
}

/** Gives a function that reports one case. */
function reporter() {
  const handle = fs.openSync(beginReport(".jsonl"), "a");
  const { writeSync } = fs; // tests may replace it
  return (...facts) => writeSync(handle, lineFor(...facts));
}

function describeError(error) {
  const stack = String(error?.stack ?? "");
  const message = String(error?.message ?? error);
  return stack.includes(message) ? stack : `${message}\n${stack}`;
}

/** `flags` and `valued` match whole names of options. Each of the latter takes a value, and so may a flag. */
function without(words, flags, valued = /^$/) {
  const isValueOf = (option, word) => valued.test(option) || (flags.test(option) && /^(\d+|true|false)$/.test(word));
  return words.filter((word, at) => {
    const name = word.split("=")[0];
    return !word || !(flags.test(name) || valued.test(name) || (at > 0 && isValueOf(words[at - 1], word)));
  });
}

function withOptions(words, options) {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  return [...words.slice(0, end), ...options, ...words.slice(end)];
}

function changeArguments(change) {
  process.argv.splice(2, Infinity, ...change(process.argv.slice(2)));
}

module.exports = {
  ...{ settings, shims, isNarrow, isSelected, isNamed, optionsForNames, leave, exitUnlessNeeded },
  ...{ beginReport, lineFor, reporter, describeError, without, withOptions, changeArguments },
};
