// The view of the latest sandbox.

const OPEN_AT_FIRST = 3; // changes
const LONG_FILE = 30; // lines of a diff

function tonightView(need) {
  const night = need("tonight");
  if (!night.sandbox) {
    if (night.running) return empty("A loop is starting", "Its rounds will appear here as they happen.");
    return empty("No run yet", "Each change that a run ships appears here, with its diff and the test that proves it.",
      ['outrider loop "harden the parser"', "Find work and do it, overnight"],
      ['outrider fix "mean([]) crashes"', "Fix one bug"]);
  }
  const shipped = night.issues.filter((each) => each.state === "merged");
  const others = night.issues.filter((each) => each.state !== "merged");
  const asking = others.filter((each) => each.question);
  others.sort((one, other) => other.active - one.active || (one.state === "waiting") - (other.state === "waiting"));
  return [
    nightHeader(night, shipped.length),
    nightFigures(night, shipped.length, others),
    h("div", nightNotices(night)),
    h("div", asking.length > 0 && section("Questions for you", null, paged("asking", asking, (page) => page.map(question)))),
    h("div", shipped.length > 0 && section("Shipped", h("span.muted", `on the sandbox, off ${night.base}`),
      paged("shipped", shipped, (page, first) => page.map((each, at) => change(each, first + at < OPEN_AT_FIRST))))),
    h("div", others.length > 0 && section("Not shipped", null, paged("unshipped", others, unshippedTable))),
    h("div", night.rounds.length > 0 && section("Rounds", null, paged("rounds", night.rounds, roundTable))),
  ];
}

function nightHeader(night, shipped) {
  const result = shipped ? `${counted(shipped, "change")} shipped` : "Nothing shipped";
  return h("div.hero",
    h("div",
      h("p.eyebrow", badge(night.status, STATUSES[night.status]),
        night.sandbox_state !== "open" && badge(night.sandbox_state),
        night.started_at && h("span", `Started ${moment(night.started_at)}`)),
      h("h1", result + (night.running ? " so far" : "")),
      night.prompt && h("p.goal", night.prompt),
      h("p.muted", h("code", night.sandbox))),
    night.next.length > 0 && h("div.commands", night.next.map((each) => command(...each))));
}

function nightFigures(night, shipped, others) {
  const total = (name) => sum(night.rounds.map((each) => each[name] ?? 0));
  const failed = others.filter((each) => ["failed", "abandoned", "rejected"].includes(each.state)).length;
  return h("dl.figures",
    figure("Proposals", number(total("proposals_total")), "", `${number(total("proposals_after_verify"))} verified`),
    figure("Issues", number(night.issues.length), "",
      `${shipped} shipped, ${failed} dropped, ${others.length - failed} open`),
    budgetFigures(night));
}

function nightNotices(night) {
  const isOpen = night.sandbox_state === "open";
  return [
    night.detail && prose(capital(night.detail)),
    night.resume_at && night.status === "waiting" && `It goes on ${moment(night.resume_at)}, after ${night.waiting_for}.`,
    night.qa.length > 0 && prose(capital(night.qa.join("\n"))),
    isOpen && !night.head_sha && "The sandbox's branch is gone.",
    isOpen && night.base_ahead > 0 && `${night.base} has moved on by ${counted(night.base_ahead, "commit")}.`,
  ].filter(Boolean).map((each) => h("p.notice", each));
}

function question(issue) {
  return h("article.card.question",
    h("h3", h("span.muted", `#${issue.issue} `), prose(issue.title)),
    h("p", "The agent asks: ", prose(issue.question)),
    h("div.commands", command(issue.answer_with, "Answer, so that the work goes on")));
}

function roundTable(rounds) {
  const ran = (round) => Object.values(round.researchers ?? {}).filter((each) => each.status !== "skipped").length;
  const proposals = (round) => number(round.proposals_total);
  return table([
    ["Round", "lead", (each) => `Round ${each.round}`],
    ["Status", "", (each) => badge(each.status, each.phase === "done" ? undefined : `At ${each.phase}`)],
    ["Researchers", "number", ran],
    ["Proposals", "number", (each) => each.cycle ? h("a", { href: `#funnel/${each.cycle}` }, proposals(each)) : "–"],
    ["Verified", "number", (each) => number(each.proposals_after_verify)],
    ["Filed", "number", (each) => each.issues_filed],
    ["Merged", "number", (each) => each.prs_merged],
    ["Tokens", "number", (each) => brief(each.tokens)],
    ["Time", "number", (each) => duration(each.seconds)],
  ], rounds);
}

function unshippedTable(issues) {
  const why = (each) => [
    prose(capital(each.reason.split("\n\n")[0].slice(0, 600))),
    each.kept_at && !each.active && h("div", "Its work is kept at ", h("code", each.kept_at)),
  ];
  return table([
    ["Issue", "lead.wide", (each) => [h("span.muted", `#${each.issue} `), prose(each.title)]],
    ["State", "", (each) => badge(each.active ? "running" : each.state, capital(each.standing))],
    ["Why", "muted.wide", why],
  ], issues);
}

function change(issue, startsOpen) {
  const isSpec = (file) => file.path.startsWith("docs/specs/"); // in which the change ticks its box
  const files = diffFiles(issue.diff ?? "").sort((one, other) => isSpec(one) - isSpec(other));
  const label = [
    h("span.title", h("span.muted", `#${issue.issue} `), prose(issue.subject ?? issue.title)),
    h("span.facts", issue.promoted && badge("promoted"), issue.pr && `PR ${issue.pr}`,
      lineCounts(files.flatMap((each) => each.rows)), h("code", issue.commit.slice(0, 8))),
  ];
  const body = () => h("div.body",
    issue.subject && h("p.review", h("b", "The issue"), ": ", prose(issue.title)),
    issue.proof && proof(issue),
    files.map((file) => h("div.file", disclosure(`${issue.commit} ${file.path}`,
      [h("code.title", file.path), h("span.facts", lineCounts(file.rows))], () => listing(file.path, file.rows),
      file.rows.length <= LONG_FILE && !isSpec(file)))),
    (issue.is_cut || !files.length) && h("p.muted", "The whole diff: ", h("code", `git show ${issue.commit.slice(0, 12)}`)));
  return h("article.card", disclosure(issue.commit, label, body, startsOpen));
}

function proof({ proof, gist, commit, notes }) {
  const isTest = proof.kind === "test";
  const names = h("ul.names", (isTest ? proof.tests : proof.gap_checks.map(gapCheck)).map((each) => h("li", each)));
  const counts = Object.entries(proof.counts).map(([outcome, count]) => `${number(count)} ${outcome}`).join(", ");
  const side = (tone, title, at, ...body) =>
    h(`div.side.${tone}`, h("h3", title, h("code", at.slice(0, 8))), body);
  const listed = (title, tests) => tests.length > 0 && h("p", `${title}: `, h("code", tests.join(", ")));
  const hasBefore = isTest || proof.gap_checks.length > 0;
  const shown = proof.shown.map((sentence) => h("p", prose(capital(sentence))));
  const onlyTheGap = hasBefore && !shown.length && h("p", "No test can show this change, so only the gap was checked.");
  return [
    h(hasBefore ? "div.proof" : "div.proof.alone",
      hasBefore && side("bad", isTest ? "Fails before" : "The gap before", proof.before, names.cloneNode(true), gist && h("p", gist),
        proof.failure && disclosure(`${commit} output`, "Test output", () => scrolling("Test output", h("pre", proof.failure)))),
      side("good", isTest ? "Passes after" : hasBefore ? "Closed after" : `Proof: ${proof.kind}`, commit,
        isTest ? names : onlyTheGap, shown,
        h("p", `Whole suite: ${counts || "compared by exit status"}`), h("p.muted", h("code", proof.command)),
        listed("Failing as before", proof.already_failing), listed("Flaky", proof.flaky),
        listed("Removed or skipped", proof.retired))),
    proof.checks.length > 0 && h("ul.stages", proof.checks.map(gateStage)),
    proof.expectations.map((old) => h("p.review", h("b", "Changed expectation"), " ", h("code", old.test), ": ", prose(old.reason))),
    (notes ?? []).map((note) => h("p.review", prose(note))),
    proof.reviewer && h("p.review", h("b", `Approved by ${proof.reviewer}`), proof.review && [": ", prose(proof.review)]),
  ];
}

function gateStage(check) {
  return h("li", badge(check.outcome), h("span", h("b", capital(check.name)), ": ", prose(check.found)));
}

function gapCheck(check) {
  const said = { absent: `${check?.haystack} lacks “${check?.needle}”`, present: `${check?.haystack} has “${check?.needle}”` };
  return check?.kind === "no-file" ? `There is no ${check.haystack || check.needle}` : said[check?.kind] ?? JSON.stringify(check);
}

function lineCounts(rows) {
  const count = (kind) => rows.filter((each) => each[0] === kind).length;
  return h("span.counts", h("span.good", `+${count("added")}`), h("span.bad", `−${count("removed")}`));
}

function diffFiles(diff) {
  const files = [];
  let [file, before, after, isInHunk] = [null, 0, 0, false];
  for (const line of diff.replace(/\n$/, "").split(/\r?\n/)) {
    const hunk = line.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (line.startsWith("diff --git ")) {
      files.push((file = { path: line.match(/ "?b\/(.*?)"?$/s)?.[1] ?? line, rows: [] }));
      isInHunk = false;
    } else if (hunk) {
      [before, after, isInHunk] = [+hunk[1], +hunk[2], true];
      file.rows.push(["hunk", ["", ""], line]);
    } else if (isInHunk && line[0] === "+") file.rows.push(["added", ["", after++], line]);
    else if (isInHunk && line[0] === "-") file.rows.push(["removed", [before++, ""], line]);
    else if (isInHunk && line[0] === " ") file.rows.push(["", [before++, after++], line]);
    else if (file && !/^(index |--- |\+\+\+ |new file mode 100644)/.test(line)) file.rows.push(["hunk", ["", ""], line]);
  }
  return files;
}
