// The view of a fleet: its run, its workers and queues, and each repository.

const UNFINISHED = ["crashed", "silent", "working", "starved", "waiting", "resting"];
const MEMBER_ORDER = ["failed", ...UNFINISHED]; // the others come last

function fleetView(need, key) {
  if (key) return h("div.member", whenLoaded(() => fleetPart(need(`fleet/${key}`))));
  const { database, problem: trouble, fleets, workers, queues, repositories } = need("fleet");
  if (!fleets.length && !workers.length && !trouble) {
    return empty("No fleet yet", "A fleet works on many repositories with one budget, here or on other machines.",
      ["outrider fleet discover repos.txt", "Find work in each"],
      ['outrider fleet loop repos.txt "fix defects"', "Do it, overnight"],
      ["outrider worker", "Lend this machine to a fleet"]);
  }
  const [first, ...others] = fleets;
  return [
    fleetHeader(first, workers, database),
    h("div", first && fleetFigures(first, workers, queues)),
    h("div", trouble && problem(`${trouble}.`), first?.detail && h("p.notice", prose(capital(first.detail)))),
    h("div", !trouble && section("Workers", null, workers.length ? paged("workers", workers, workerTable)
      : h("p.muted", prose("None is there. `outrider worker` starts one.")))),
    h("div", repositories.length > 0 ? memberSection(repositories)
      : first && section("Repositories", null, elsewhereNotice(first))),
    h("div", others.length > 0 && section("Other fleets", null, paged("fleets", others, fleetTable))),
  ];
}

const repositoryCount = (fleet) => sum(Object.values(fleet.repositories));

function fleetHeader(fleet, workers, database) {
  const count = fleet && repositoryCount(fleet);
  return h("div.hero", h("div",
    fleet && h("p.eyebrow", badge(fleet.status, STATUSES[fleet.status]),
      h("span", `Started ${moment(fleet.started_at)}, from ${fleet.coordinator}`)),
    h("h1", fleet ? `${capital(fleet.command)} on ${number(count)} ${count === 1 ? "repository" : "repositories"}`
      : counted(workers.length, "worker")),
    fleet?.prompt && h("p.goal", fleet.prompt),
    database && h("p.muted", h("code", database))));
}

function fleetFigures(fleet, workers, queues) {
  const [tasks, statuses] = [queues.find((each) => each.name === "tasks"), fleet.repositories];
  const open = sum(UNFINISHED.map((each) => statuses[each] ?? 0));
  const cutOff = (statuses.crashed ?? 0) + (statuses.silent ?? 0);
  const slots = sum(workers.filter((each) => each.status !== "silent").map((each) => each.jobs));
  return h("dl.figures",
    figure("Finished", number(repositoryCount(fleet) - open), `of ${number(repositoryCount(fleet))}`,
      [`${number(statuses.working)} under way, ${number(statuses.failed)} failed`, cutOff > 0 && `, ${number(cutOff)} cut off`]),
    figure("Tasks", number(tasks.running), "running", `${number(tasks.waiting)} waiting, ${counted(slots, "slot")}`),
    budgetFigures(fleet));
}

function workerTable(workers) {
  const silence = (each) => each.status === "silent" ? `Silent for ${duration(each.heard_seconds_ago)}` : undefined;
  return table([
    ["Worker", "lead", (each) => [each.name, h("div.muted", each.agents.join(", ") || "no agent", !each.confined && "; unconfined")]],
    ["Status", "", (each) => badge(each.status, silence(each))],
    ["Tasks", "wide", (each) => [each.tasks.map((task) => h("div", `${task.repository} `, h("code", task.task))),
      h("div.muted", capital(each.detail.slice(0, 300)))]],
    ["Slots", "number", (each) => each.jobs],
    ["Version", "number", (each) => each.version],
  ], workers);
}

function memberSection(repositories) {
  const rank = (each) => MEMBER_ORDER.indexOf(each.status) >>> 0;
  const sorted = [...repositories].sort((one, other) => rank(one) - rank(other));
  const [field, rows] = searched("members", "Search repositories", sorted, (each) => `${each.url} ${each.status}`);
  return section("Repositories", field, paged("members", rows, (page) => table([
    ["Repository", "lead.wide", (each) => [h("a", { href: `#fleet/${each.key}` }, each.name),
      h("div.muted", prose(capital(each.detail.slice(0, 600))))]],
    ["Status", "", (each) => badge(each.status, STATUSES[each.status])],
    ["Rounds", "number", (each) => number(each.rounds)],
    ["Proposals", "number", (each) => number(each.proposals)],
    ["Shipped", "number", (each) => number(each.shipped)],
    ["Tokens", "number", (each) => brief(each.tokens)],
  ], page)));
}

function fleetTable(fleets) {
  return table([
    ["Fleet", "lead.wide", (each) => [h("a", { href: `#fleet/${each.key}` }, `${capital(each.command)} from ${each.coordinator}`),
      h("div.muted", each.prompt)]],
    ["Status", "", (each) => badge(each.status, STATUSES[each.status])],
    ["Repositories", "number", (each) => number(repositoryCount(each))],
    ["Tokens", "number", (each) => brief(each.tokens)],
  ], fleets);
}

// A clone lies only with its coordinator, which may also be another user's on this machine.
function elsewhereNotice({ coordinator }) {
  return h("p.notice", `This fleet's clones are on another machine, or in another user's folder: with its coordinator, ${coordinator}. `,
    prose("Run `outrider dashboard` there to see what it found and shipped."));
}

function fleetPart(part) {
  const back = h("a", { href: "#fleet" }, "Fleet");
  if (part.elsewhere) return [h("p.eyebrow", back), fleetHeader(part.elsewhere), elsewhereNotice(part.elsewhere)];
  const { repository, night, findings, commands } = part;
  const reports = Object.entries(part.researchers).map(([name, each]) => ({ name, ...each }));
  return [
    h("p.eyebrow", back, "/", h("b", repository.name), badge(repository.status, STATUSES[repository.status])),
    h("div", !night && h("div.hero", h("div", h("h1", memberHeadline(repository, reports)), h("p.muted", h("code", repository.url))))),
    h("div.funnel-notices", memberNotices(part, reports)),
    h("div", night && nightPage(night, { canDecide: false })),
    h("div", findings?.findings.length > 0 && memberFindings(findings)),
    h("div", commands && section("Its clone", null, h("div.commands", commands.map((each) => command(...each))))),
    h("div", reports.length > 0 && researcherSection(reports)),
  ];
}

function memberFindings(found) {
  const states = [...Map.groupBy(found.findings, (each) => FINDING_STATES[each.state].toLowerCase())];
  const tally = states.map(([state, all]) => `${number(all.length)} ${state}`).join(", ");
  return section("Findings", h("span.muted", `all that its clone keeps: ${tally}`), findingList(found, { canDecide: false }));
}

function memberHeadline({ status, proposals }, reports) {
  if (status === "failed") return "The fleet failed here";
  if (proposals) return `${counted(proposals, "finding")} chosen`;
  if (!reports.length) return status === "working" ? "Nothing found so far" : "Not looked at";
  return reports.every((each) => each.status === "ok") ? "No finding chosen" : "No finding chosen, but not every researcher looked";
}

function memberNotices({ repository, fleet, problem: trouble, unexamined, undecided, faults }, reports) {
  const notice = (text) => text && h("p.notice", prose(capital(text)));
  return [
    repository.status === "failed" ? problem(repository.detail) : notice(repository.detail),
    UNFINISHED.includes(repository.status) && fleet.status === "crashed" && problem(`The fleet is not running. ${capital(fleet.detail)}.`),
    trouble && problem(trouble),
    !repository.clone && notice("There is no clone of it on this machine."),
    absentResearchers(reports, false),
    unexaminedNotice(unexamined),
    undecided > 0 && notice(`No skeptic ruled on ${counted(undecided, "proposal")}.`),
    faults.map((fault) => notice(`In its last round: ${fault}`)),
  ];
}
