// A process that is no runner, and may start one.
"use strict";
const { ChildProcess } = require("child_process");
const Module = require("module");
const { settings, shims, isNarrow, without, withOptions, changeArguments } = require("./shared.cjs");

// They write nothing that a test needs. The whole run still has them.
const CHECKERS = new Set([
  ...["eslint", "xo", "standard", "ts-standard", "semistandard", "oxlint", "@biomejs/biome", "jshint", "tslint"],
  ...["stylelint", "markdownlint-cli", "markdownlint-cli2", "knip", "sherif", "publint", "@arethetypeswrong/cli"],
  ...["tsd", "tstyche", "size-limit"],
]);

function take(file) {
  const name = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(file)?.[1] ?? "";
  const words = process.argv.slice(2);
  if (isNarrow && onlyChecks(name, words)) process.exit(0);
  if (isNarrow && (name === "nyc" || name === "c8")) dropCoverageLimits(name);
  if (settings.members.length) keepToTheMembers(name, words);
  passTheHookOn();
  watchForJest();
}

function onlyChecks(name, words) {
  if (name === "typescript" || name === "vue-tsc" || /^typescript\W?\d/.test(name)) return words.includes("--noEmit");
  if (name === "prettier") return words.some((word) => /^(-c|-l|--check|--list-different)$/.test(word));
  if (name === "nyc" || name === "c8") return words[0] === "report" || words[0] === "check-coverage";
  return CHECKERS.has(name);
}

/** The task runner still builds what they depend on. */
function keepToTheMembers(name, words) {
  const runsTests = words.some((word) => /(^|[=,])test\b/.test(word));
  if (!runsTests || words.some((word) => /^(--filter|-F|--projects|-p|--all)\b/.test(word))) return;
  const { members } = settings;
  if (name === "turbo") changeArguments(() => withOptions(words, members.map((member) => `--filter=${member}`)));
  if (name === "nx" && words[0] === "run-many") changeArguments(() => withOptions(words, [`--projects=${members}`]));
}

/** A few tests can't reach them. The program still runs, as it may also load a compiler. */
function dropCoverageLimits(name) {
  const off = name === "c8" ? ["--check-coverage=false", "--100=false"] : ["--check-coverage=false"];
  changeArguments((words) => [...off, ...without(words, /^--(check-coverage|100)$/)]);
}

/** Yarn puts its own `node` first on PATH, and it and cross-env set variables themselves. */
function passTheHookOn() {
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    options.envPairs = options.envPairs?.map((pair) => {
      if (pair.startsWith("PATH=")) return `PATH=${shims}:${pair.slice("PATH=".length)}`;
      const lacksTheHook = pair.startsWith("NODE_OPTIONS=") && !pair.includes(settings.option);
      return lacksTheHook ? `${pair} ${settings.option}` : pair;
    });
    return spawn.call(this, options);
  };
}

/** react-scripts and its like call Jest in their own process. */
function watchForJest() {
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== "jest" || typeof loaded.run !== "function") return loaded;
    const run = (words = process.argv.slice(2), ...more) => {
      const file = Module._resolveFilename(request, rest[0]);
      return loaded.run(require("./jest.cjs").prepare(file, words), ...more);
    };
    return { ...loaded, __esModule: loaded.__esModule, run };
  };
}

module.exports = { take };
