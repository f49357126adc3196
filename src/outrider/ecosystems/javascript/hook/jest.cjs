"use strict";
const fs = require("fs");
const path = require("path");
const shared = require("./shared.cjs");

const FIRST_WITH_FILTERS = 24;

/** Gives the arguments that Jest is to get. `file` is one of its own. */
function prepare(file, given) {
  shared.exitUnlessNeeded();
  shared.leave();
  let words = shared.without(given, /^(--json|--bail|-b|--watch|--watchAll)$/, /^--outputFile$/);
  const options = ["--json", `--outputFile=${shared.beginReport(".json")}`, "--no-bail"];
  const cache = process.env.OUTRIDER_JEST_CACHE;
  if (cache && !words.some((word) => /^--cache-?dir/i.test(word))) options.push(`--cacheDirectory=${cache}`);
  if (shared.isNarrow) {
    words = shared.without(words, /^--(coverage|collectCoverage|passWithNoTests)$/, /^--filter$/);
    options.push("--coverage=false", "--passWithNoTests", "--forceExit", narrowing(file), ...shared.optionsForNames(words));
  }
  return shared.withOptions(words, options);
}

/** To name the files would add them to those that the script names, and so run them once for each call of Jest. */
function narrowing(file) {
  const manifest = fs.readFileSync(file.replace(/\/(bin|build)\/[^/]+$/, "/package.json"), "utf8");
  if (parseInt(JSON.parse(manifest).version) >= FIRST_WITH_FILTERS) return `--filter=${__dirname}/jest-filter.cjs`;
  const names = shared.settings.only.map((wanted) => path.parse(wanted).name.replace(/[^\w-]/g, "."));
  return `--testPathIgnorePatterns=/node_modules/|^(?!.*/(${names.join("|")})[.][^/]+$)`;
}

module.exports = { prepare, take: (file) => shared.changeArguments((words) => prepare(file, words)) };
