// AVA's own reports name a test by what sets its file apart from the others in that run, so its workers are asked.
"use strict";
const threads = require("worker_threads");
const { syncBuiltinESMExports } = require("module");
const shared = require("./shared.cjs");

const OUTSIDE_OF_TESTS = ["uncaught-exception", "unhandled-rejection", "hook-failed", "missing-ava-import"];

function take() {
  shared.exitUnlessNeeded();
  shared.leave();
  // AVA runs those of the named files that are its tests. After an option, a name may be that option's value.
  const namesNoFile = process.argv.slice(2).every((word) => word.startsWith("-"));
  if (shared.isNarrow && namesNoFile) shared.changeArguments((words) => [...shared.settings.only, ...words]);
  const report = shared.reporter();
  threads.Worker = class extends threads.Worker {
    constructor(program, options) {
      super(program, options);
      const file = options?.workerData?.options?.file;
      if (file) this.on("message", (message) => message?.ava && note(message.ava, file, report));
    }
  };
  syncBuiltinESMExports();
}

function note(event, file, report) {
  const id = `${file}::${event.title}`;
  if (event.type === "test-passed") report(id, "passed", "", event.duration);
  else if (event.type === "test-failed") report(id, "failed", describe(event.err), event.duration);
  else if (event.type === "selected-test" && (event.skip || event.todo)) report(id, "skipped");
  else if (OUTSIDE_OF_TESTS.includes(event.type)) report(file, "broken", event.err ? describe(event.err) : event.type);
}

function describe(error) {
  const details = (error.formattedDetails ?? error.values ?? []).map((each) => `${each.label}\n${each.formatted}`);
  return [...details, shared.describeError(error)].join("\n");
}

module.exports = { take };
