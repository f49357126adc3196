// The view of one night.

const OPEN_AT_FIRST = 3; // changes

function tonightView(need, chosen) {
  const night = need(chosen ? `tonight/${chosen}` : "tonight");
  if (night.sandbox) return nightPage(night, { canDecide: IS_LIVE, canChoose: true });
  if (night.running) return empty("A loop is starting", "Its rounds will appear here as they happen.");
  return empty("No run yet", "Each change that a run ships appears here, with its diff and the test that proves it.",
    ['outrider loop "harden the parser"', "Find work and do it, overnight"],
    ['outrider fix "mean([]) crashes"', "Fix one bug"]);
}

function nightPage(night, { canDecide, canChoose }) {
  const waits = (each) => each.state === "merged" && !each.promoted;
  const [waiting, older] = [night.issues.filter(waits), night.from_other_nights.filter(waits)];
  const promoted = night.issues.filter((each) => each.promoted);
  const undone = night.issues.filter((each) => each.commit && each.state !== "merged");
  const asking = [...night.issues, ...night.from_other_nights].filter((each) => each.question);
  const others = night.issues.filter((each) => !each.commit);
  others.sort((one, other) => other.active - one.active || (one.state === "waiting") - (other.state === "waiting"));
  const changes = (key, issues, opened = 0) => paged(`${night.night} ${key}`, issues, (page, first) =>
    page.map((each, at) => change(each, first + at < opened && !each.taken, canDecide && night.sandbox_key)));
  const part = (title, aside, rows, show) => h("div", rows.length > 0 && section(title, aside, show(rows)));
  const hints = canDecide ? keyHints(["t", "take"], ["r", "reject"], ["p", "promote"]) : keyHints();
  if (canDecide) offerPromotion(night, [...waiting, ...older].filter((each) => each.taken));
  return [
    nightHeader(night, waiting, promoted, undone, canChoose),
    nightFigures(night, waiting.length + promoted.length, undone, others),
    h("div", nightNotices(night), canChoose && night.other_sandboxes.map((other) => waitingElsewhere(night, other))),
    part("Questions for you", null, asking, (rows) => paged("asking", rows, (page) => page.map((each) => question(each, canDecide)))),
    part(["To review", h("span.count", "riskiest first")], hints, waiting, (rows) => changes("waiting", rows, OPEN_AT_FIRST)),
    part("Waiting from other nights", h("span.muted", "on the same sandbox"), older, (rows) => changes("older", rows)),
    part("Promoted", h("span.muted", `${night.base} has them`), promoted, (rows) => changes("promoted", rows)),
    part("Not kept", null, undone, (rows) => changes("undone", rows)),
    part("Not shipped", null, others, (rows) => paged("unshipped", rows, unshippedTable)),
    part("Fixes since", h("span.muted", "each with a budget of its own"), night.fixes ?? [], (rows) => paged("fixes", rows, fixTable)),
    part("Rounds", null, night.rounds, (rows) => paged("rounds", rows, (page) => roundTable(page, night.running, canChoose))),
  ];
}

function offerPromotion({ base, running, qa_obstacle, own_commits, sandbox_key: sandbox }, taken) {
  if (!taken.length) return;
  const decision = { decision: "promote", sandbox, commits: taken.map((each) => each.commit) };
  const numbers = taken.map((each) => each.issue).sort((one, other) => one - other).join(", #");
  const confirm = `Commit #${numbers} to ${base}? The tests run first, and nothing is pushed.`
    + (own_commits ? " Your own commits on the sandbox are not included; `outrider promote` takes all." : "");
  const obstacle = running ? "What you took can be promoted once the loop has ended." : qa_obstacle;
  barButton = action("p", `Promote ${counted(taken.length, "change")}`,
    () => decide("bar", "Running the tests, and promoting…", decision),
    { tone: "primary", confirm, obstacle });
}

function nightHeader(night, waiting, promoted, undone, canChoose) {
  const shipped = waiting.length + promoted.length;
  const result = shipped ? `${counted(shipped, "change")} shipped` : undone.length ? "No change was kept" : "Nothing shipped";
  const tally = [
    waiting.length > 0 && `${waiting.length} waiting for you`, promoted.length > 0 && `${promoted.length} in ${night.base}`,
    ...Object.entries(Object.groupBy(undone, (each) => each.state)).map(([state, all]) => `${all.length} ${state}`),
  ];
  const isGoingOn = ["running", "waiting"].includes(night.status);
  return h("div.hero",
    h("div",
      h("p.eyebrow", badge(night.status, STATUSES[night.status]),
        night.sandbox_state !== "open" && badge(night.sandbox_state),
        night.started_at && h("span", `Started ${moment(night.started_at)}`)),
      h("h1", result + (isGoingOn ? " so far" : "")),
      night.prompt && h("p.goal", night.prompt),
      h("p.muted.tally", tally.filter(Boolean).map((each) => `${each} · `), h("code", night.sandbox))),
    h("div.aside", canChoose && night.nights.length > 1 && nightChoice(night),
      night.next.length > 0 && h("div.commands", night.next.map((each) => command(...each)))));
}

function nightChoice({ nights, night: shown, other_sandboxes: others }) {
  const option = ({ id, started_at: at, command: name, prompt }) =>
    h("option", { value: id, selected: id === shown }, `${moment(at)}: ${name} ${prompt}`);
  const group = (own, [{ sandbox }] = own, waiting = others.find((each) => each.sandbox === sandbox)?.waiting) =>
    h("optgroup", { label: visible(sandbox) + (waiting ? ` (${waiting} waiting)` : "") }, own.map(option));
  const onchange = ({ target }) => (location.hash = `tonight/${target.value}`);
  return h("select", { "aria-label": "Night", onchange },
    [...Map.groupBy(nights, (each) => each.sandbox_key).values()].map((own) => group(own)));
}

function nightFigures(night, shipped, undone, others) {
  const total = (name) => sum(night.rounds.map((each) => each[name] ?? 0));
  const failed = others.filter((each) => ["failed", "abandoned"].includes(each.state)).length;
  return h("dl.figures",
    night.rounds.length > 0 && figure("Proposals", number(total("proposals_total")), "", `${number(total("proposals_after_verify"))} verified`),
    figure("Issues", number(night.issues.length), "",
      Object.entries({ shipped, dropped: failed + undone.length, open: others.length - failed })
        .filter(([, count]) => count).map(([what, count]) => `${count} ${what}`).join(", ")),
    budgetFigures(night));
}

function nightNotices(night) {
  const isOpen = night.sandbox_state === "open";
  const failed = night.rounds.filter((each) => each.status === "research_failed").length;
  return [
    night.busy_with && prose(`\`outrider ${night.busy_with}\` is running.`),
    night.detail && prose(capital(night.detail)),
    failed > 0 && `Every researcher failed in ${counted(failed, "round")}, so nothing was looked at there.`,
    night.resume_at && night.status === "waiting" && `It goes on ${moment(night.resume_at)}, after ${night.waiting_for}.`,
    isOpen && night.qa.length > 0 && prose(capital(night.qa.join("\n"))),
    isOpen && night.base_is_gone && `The base, ${night.base}, is gone.`,
    isOpen && !night.head_sha && "The sandbox's branch is gone.",
    isOpen && night.own_commits > 0 && `The sandbox also has ${counted(night.own_commits, "commit")} that Outrider did not make.`,
    isOpen && night.base_ahead > 0 && `${night.base} has moved on by ${counted(night.base_ahead, "commit")}.`,
  ].filter(Boolean).map((each) => h("p.notice", each));
}

function waitingElsewhere({ nights }, { sandbox, waiting }) {
  const last = nights.find((each) => each.sandbox === sandbox);
  return h("p.notice", "Still waiting on ", h("code", sandbox), ": ", h("a", { href: `#tonight/${last.id}` }, counted(waiting, "change")));
}

function question({ issue, title, question: asked, answer_with: line }, canDecide) {
  const id = `question-${issue}`;
  const answer = (text) => decide(id, "Keeping your answer…", { decision: "answer", issue, text });
  return card(id, "undecided", h("div.question",
    h("h3", h("span.muted", `#${issue} `), prose(title)),
    h("p", "The agent asks: ", prose(asked)),
    !canDecide && h("div.commands", command(line, "Answer, so that the work goes on"))),
  [canDecide && action("a", "Answer", answer, { tone: "primary", ask: "Your answer", most: 4000 })]);
}

function roundTable(rounds, isRunning, canLink) {
  const ran = (round) => Object.values(round.researchers ?? {}).filter((each) => each.status !== "skipped").length;
  const proposals = (round, count = number(round.proposals_total)) => canLink ? h("a", { href: `#funnel/${round.cycle}` }, count) : count;
  const status = ({ status: own, phase }) => own === "unfinished" && isRunning ? badge("running", `At ${phase}`)
    : [badge(own, STATUSES[own]), phase !== "done" && h("span.muted", ` during ${phase}`)];
  return table([
    ["Round", "lead", (each) => `Round ${each.round}`],
    ["Status", "", status],
    ["Researchers", "number", ran],
    ["Proposals", "number", (each) => each.cycle ? proposals(each) : "–"],
    ["Verified", "number", (each) => number(each.proposals_after_verify)],
    ["Filed", "number", (each) => each.issues_filed],
    ["Merged", "number", (each) => each.prs_merged],
    ["Tokens", "number", (each) => brief(each.tokens)],
    ["Time", "number", (each) => duration(each.seconds)],
  ], rounds);
}

function fixTable(fixes) {
  return table([
    ["Fix", "lead.wide", (each) => [prose(each.prompt.slice(0, 200)), h("div.muted", moment(each.started_at))]],
    ["Status", "", (each) => badge(each.status, STATUSES[each.status])],
    ["Tokens", "number", (each) => [brief(each.tokens), each.in_dollars && ` (${each.in_dollars})`]],
    ["Time", "number", (each) => duration(each.seconds)],
  ], fixes);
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
