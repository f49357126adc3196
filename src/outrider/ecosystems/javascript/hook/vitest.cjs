"use strict";
const shared = require("./shared.cjs");

const RUNNING = /^(run|watch|dev)$/;
const NOT_RUNNING = /^(bench|list|init|complete)$/;
const SWITCH = /^--(run|watch|coverage|typecheck|globals|dom|silent|isolate|no-.*|.*\.(enabled|only))$/;

function take() {
  if (NOT_RUNNING.test(process.argv[2])) return;
  shared.exitUnlessNeeded();
  shared.leave();
  shared.changeArguments((given) => {
    const words = shared.without(given, /^(--watch|-w|--ui)$/, /^--(bail|outputFile(\.json)?)$/);
    const options = ["--reporter=default", "--reporter=json", `--outputFile.json=${shared.beginReport(".json")}`];
    const own = shared.without(words, /^$/, /^--reporters?$/);
    return shared.withOptions(shared.isNarrow ? narrowed(own) : own, [...options, "--bail=0"]);
  });
}

/** Vitest runs a file that any filter fits. So the script's filters give way to the selected that they fit. */
function narrowed(words) {
  if (words[0] === "related" || words[0] === "typecheck") return words;
  const isValue = (at) => at > 0 && /^-[^=]*$/.test(words[at - 1]) && !SWITCH.test(words[at - 1]);
  const isPlain = (word, at) => !/^(-|true$|false$)/.test(word) && !isValue(at);
  const filters = words.filter((word, at) => isPlain(word, at) && !RUNNING.test(word));
  const fits = (file, filter) => file.toLowerCase().includes(filter.replace(/^\.\//, "").toLowerCase());
  const files = shared.settings.only.filter((file) => !filters.length || filters.some((filter) => fits(file, filter)));
  if (!files.length) process.exit(0);
  const options = words.filter((word, at) => !isPlain(word, at));
  const kept = shared.without(options, /^--(coverage|no-coverage|coverage\.enabled|passWithNoTests)$/);
  const added = ["--coverage.enabled=false", "--passWithNoTests", ...shared.optionsForNames(kept)];
  return ["run", ...files, ...shared.withOptions(kept, added)];
}

module.exports = { take };
