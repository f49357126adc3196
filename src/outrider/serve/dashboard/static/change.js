// One change: its proof, its diff, and the decisions on it.

const LONG_FILE = 60; // lines of a diff
const NAMED_AT_FIRST = 2; // tests of a proof
const GATE_STAGES = { hunks: "Pieces and mutants", standards: "Lint and types" };

function change(issue, startsOpen, sandbox) {
  const id = `change-${issue.commit}`;
  const waits = issue.state === "merged" && !issue.promoted;
  const label = [
    h("span.title", h("span.muted", `#${issue.issue} `), prose(issue.subject ?? issue.title)),
    h("span.facts", changeBadge(issue), issue.pr && `PR ${issue.pr}`, lineCounts(issue.files.filter((each) => !isSpec(each))),
      h("code", issue.commit.slice(0, 8))),
  ];
  const body = () => h("div.body",
    issue.subject && h("p.review", h("b", "The issue"), ": ", prose(issue.title)),
    issue.proof && proof(issue),
    issue.spent && h("p.review", h("b", "Cost"), `: ${issue.spent}`),
    diffFiles(issue).map((file) => h("div.file", disclosure(`${id} ${file.path}`,
      [h("code.title", file.moved_from && `${file.moved_from} → `, file.path), h("span.facts", lineCounts([file]))],
      () => listing(file.path, file.rows), file.rows.length <= LONG_FILE && !isSpec(file)))),
    (issue.is_cut || !issue.files.length) && h("p.muted", "The whole diff: ", h("code", `git show ${issue.commit.slice(0, 12)}`)));
  const [toggle, opened] = disclosure(id, label, body, startsOpen);
  const remarks = waits ? issue.risks.map((risk) => badge("not_run", risk)) : issue.reason && prose(capital(issue.reason));
  return card(id, waits && !issue.taken ? "undecided" : "", [toggle, h("p.remarks", remarks)],
    waits && sandbox ? changeActions(id, issue, sandbox) : [], opened);
}

function changeBadge({ state, promoted, taken, left_out: isLeftOut }) {
  if (state !== "merged") return badge(state);
  return promoted ? badge("promoted") : taken ? badge("ok", "Taken") : isLeftOut && badge("left_out");
}

function changeActions(id, { commit, taken }, sandbox) {
  const take = (undo) => () => decide(id, undo ? "Putting it back…" : "Taking it…", { decision: "take", sandbox, commit, undo });
  const reject = (reason) => decide(id, "Reverting it, and running the tests…", { decision: "reject", sandbox, commit, reason });
  return [
    taken ? action("u", "Put back", take(true), { stays: true }) : action("t", "Take", take(false), { tone: "primary" }),
    action("r", "Reject", reject, { ask: "What is wrong with it? The next attempt is told.", most: 2000 }),
  ];
}

function proof({ proof, gist, commit, notes, hooks }) {
  const isTest = proof.kind === "test";
  const all = isTest ? proof.tests : proof.gap_checks.map(gapCheck);
  const list = (items) => h("ul.names", items.map((each) => h("li", each)));
  const names = () => [list(all.slice(0, NAMED_AT_FIRST)), all.length > NAMED_AT_FIRST
    && disclosure(`${commit} names`, `${all.length - NAMED_AT_FIRST} more`, () => list(all.slice(NAMED_AT_FIRST)))];
  const counts = Object.entries(proof.counts).map(([outcome, count]) => `${number(count)} ${outcome}`).join(", ");
  const side = (tone, title, at, ...body) =>
    h(`div.side.${tone}`, h("h3", title, h("code", at.slice(0, 8))), body);
  const listed = (title, tests) => tests.length > 0 && h("p", `${title}: `, h("code", tests.join(", ")));
  const hasBefore = isTest || proof.gap_checks.length > 0;
  const shown = proof.shown.map((sentence) => h("p", prose(capital(sentence))));
  const onlyTheGap = hasBefore && !shown.length && h("p", "No test can show this change, so only the gap was checked.");
  return [
    h(hasBefore ? "div.proof" : "div.proof.alone",
      hasBefore && side("bad", isTest ? "Fails before" : "The gap before", proof.before, names(), gist && h("p", gist),
        proof.failure && disclosure(`${commit} output`, "Test output", () => scrolling("Test output", h("pre", proof.failure)))),
      side("good", isTest ? "Passes after" : hasBefore ? "Closed after" : `Proof: ${proof.kind}`, commit,
        isTest ? names() : onlyTheGap, shown,
        h("p", `Whole suite: ${counts || "compared by exit status"}`), h("p.muted", h("code", proof.command)),
        listed("Failing as before", proof.already_failing), listed("Flaky", proof.flaky),
        listed("Removed or skipped", proof.retired))),
    proof.checks.length > 0 && h("ul.stages", proof.checks.map(gateStage)),
    proof.expectations.map((old) => h("p.review", h("b", "Changed expectation"), " ", h("code", old.test), ": ", prose(old.reason))),
    [...notes, ...hooks].map((line) => h("p.review", prose(line))),
    proof.gated_with.length > 0 && h("p.review", `The whole suite ran with the changes for #${proof.gated_with.join(", #")} too.`),
    proof.reviewer && h("p.review", h("b", `Approved by ${proof.reviewer}`), proof.review && [": ", prose(proof.review)]),
  ];
}

function gateStage(check) {
  return h("li", badge(check.outcome), h("span", h("b", GATE_STAGES[check.name] ?? capital(check.name)), ": ", prose(check.found)));
}

function gapCheck(check) {
  const said = { absent: `${check?.haystack} lacks “${check?.needle}”`, present: `${check?.haystack} has “${check?.needle}”` };
  return check?.kind === "no-file" ? `There is no ${check.haystack || check.needle}` : said[check?.kind] ?? JSON.stringify(check);
}

function lineCounts(files) {
  const count = (kind) => sum(files.map((each) => each[kind]));
  return h("span.counts", h("span.good", `+${count("added")}`), h("span.bad", `−${count("removed")}`));
}

const isSpec = (file) => file.path.startsWith("docs/specs/"); // in which the change ticks its box

// The paths come from `files`, since a diff's headers can't be split where a path has spaces.
function diffFiles({ diff, files }) {
  const found = [];
  let [rows, header, before, after, isInHunk] = [[], "", 0, 0, false];
  for (const line of diff.replace(/\n$/, "").split(/\r?\n/)) {
    const hunk = line.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (line.startsWith("diff --git ")) {
      // A file that becomes a link has the same header twice.
      if (line !== header) found.push({ ...files[found.length], rows: (rows = []) });
      [header, isInHunk] = [line, false];
    } else if (hunk) {
      [before, after, isInHunk] = [+hunk[1], +hunk[2], true];
      rows.push(["hunk", ["", ""], line]);
    } else if (isInHunk && line[0] === "+") rows.push(["added", ["", after++], line]);
    else if (isInHunk && line[0] === "-") rows.push(["removed", [before++, ""], line]);
    else if (isInHunk && line[0] === " ") rows.push(["", [before++, after++], line]);
    else if (!/^(index |--- |\+\+\+ |rename |new file mode 100644)/.test(line)) rows.push(["hunk", ["", ""], line]);
  }
  return found.sort((one, other) => isSpec(one) - isSpec(other));
}
