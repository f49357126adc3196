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

function reportFile(ending) {
  return path.join(settings.reports, `${Date.now()}-${process.pid}${ending}`);
}

/** Gives a function that reports one case. */
function reporter() {
  const file = reportFile(".jsonl");
  const { writeSync } = fs; // tests may replace it
  const handle = fs.openSync(file, "a");
  return (id, outcome, message = "", milliseconds = 0) => {
    const line = JSON.stringify({ id, outcome, message, seconds: milliseconds / 1000 }, (key, value) =>
      typeof value === "string" ? Buffer.from(value).toString() : value, // without half characters
    );
    writeSync(handle, `${line}\n`);
  };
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
  ...{ settings, shims, isNarrow, isSelected, leave, exitUnlessNeeded },
  ...{ reportFile, reporter, describeError, without, withOptions, changeArguments },
};
