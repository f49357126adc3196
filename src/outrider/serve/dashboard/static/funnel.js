// The view of what became of proposals.

const STAGE_NAMES = {
  proposals_total: "Proposed", proposals_after_dedup: "Valid and new", proposals_after_gap_confirm: "Evidence holds",
  proposals_after_constitution: "Within the rules", proposals_after_verify: "Not refuted",
  proposals_after_roi: "Of use to someone", shown: "Chosen",
};
const MOST_CURVES = 24;

// `wanted` is a cycle's number, or "all". Without it the latest is shown, which is the one about today's code.
function funnelView(need, wanted) {
  const [funnel, ledger] = [need("funnel"), need("ledger")];
  if (!funnel.cycles.length && !ledger.rows.length) {
    return empty("No proposals yet", "Each research cycle shows here which filter dropped which proposal, and why.",
      ["outrider discover", "Look for work, and change nothing"]);
  }
  const cycle = wanted ? funnel.cycles.find((each) => String(each.round) === wanted) : funnel.cycles.at(-1);
  const account = wanted === "all" && funnel.all.rounds.length ? allCycles(funnel) : cycle && oneCycle(cycle);
  return [
    h("div", account ? accountPane(funnel, account) : [
      h("div.hero", h("h1", "Funnel"), funnel.cycles.length > 0 && cyclePicker(funnel, "")),
      wanted && problem(`No account of ${wanted === "all" ? "each proposal" : `cycle ${wanted}`} is kept.`)]),
    ledger.rows.length > 0 && [weightsSection(ledger), ledgerSection(ledger.rows)],
  ];
}

// These two give the same shape. A row is a cycle's number and a proposal; rows that are not kept are undefined.
function oneCycle(cycle) {
  const rows = (proposals) => proposals?.map((each) => [cycle.round, each]);
  return { name: String(cycle.round), cycles: [cycle], survivors: cycle.survivors, chosen: rows(cycle.chosen), dropped: rows(cycle.dropped) };
}

function allCycles({ all, cycles }) {
  return { ...all, name: "all", cycles: cycles.filter((each) => all.rounds.includes(each.round)) };
}

function accountPane(funnel, account) {
  const { cycles, survivors } = account;
  const [isAll, hasProposals] = [account.name === "all", survivors.proposals_total > 0];
  const reports = cycles.flatMap((cycle) => Object.entries(cycle.researchers ?? {}).map(([name, each]) => ({ name, ...each })));
  const unverified = cycles.filter((each) => !each.had_skeptic && each.survivors.proposals_after_constitution > 0).length;
  return [
    h("div.hero",
      h("div", h("h1", funnelHeadline(survivors, reports)),
        h("p.muted", isAll ? aboutAllCycles(funnel) : aboutResearchers(cycles[0], reports))),
      cyclePicker(funnel, account.name)),
    h("div.funnel-notices", absentResearchers(reports, isAll),
      unexaminedNotice(cycles.at(-1).unexamined),
      unverified > 0 && h("p.notice", `No skeptic took part in ${isAll ? counted(unverified, "cycle") : "this cycle"}.`)),
    h("div", hasProposals && funnelChart(funnel, survivors)),
    h("div", survivors.shown > 0 && chosenSection(account)),
    h("div", hasProposals && droppedSection(funnel, account)),
    h("div", !isAll && reports.length > 0 && researcherSection(reports)),
  ];
}

const withStatus = (reports, status) => reports.filter((each) => each.status === status);

function funnelHeadline({ proposals_total: total, shown }, reports) {
  const looked = withStatus(reports, "ok").length;
  if (reports.length && !looked) return withStatus(reports, "failed").length ? "Every researcher failed" : "No researcher ran";
  if (total) return `${number(shown)} of ${counted(total, "proposal")} chosen`;
  return looked < reports.length ? "No proposals, but not every researcher looked" : "No proposals";
}

function aboutResearchers(cycle, reports) {
  if (!cycle.researchers) return "Whether its researchers ran is not kept for this cycle.";
  if (!reports.length) return "No researcher took part in this cycle.";
  const [looked, failed, skipped] = ["ok", "failed", "skipped"].map((status) => withStatus(reports, status).length);
  const absent = [failed && `${failed} failed`, skipped && `${skipped} ${skipped === 1 ? "was" : "were"} skipped`].filter(Boolean);
  const all = counted(reports.length, "researcher");
  return [
    absent.length ? `Of ${all}, ${absent.join(" and ")}.` : `${all} looked.`,
    !looked && (cycle.survivors.proposals_total ? " The proposals below were kept from earlier cycles." : " Nothing is known."),
  ];
}

function aboutAllCycles({ all, cycles }) {
  const older = cycles.length - all.rounds.length;
  return [`Each proposal of ${counted(all.rounds.length, "cycle")} counts once, however often it was made.`,
    older > 0 && ` Left out, since their proposals are not kept: ${counted(older, "older cycle")}.`];
}

// One cycle has a table of all its researchers further down.
function absentResearchers(reports, isAll) {
  const line = ([name, own]) => `${name} ${own[0].status === "failed" ? "failed" : "was skipped"}` +
    `${isAll ? ` in ${counted(own.length, "cycle")}` : ""}: ${own.at(-1).reason}`;
  const [failed, skipped] = ["failed", "skipped"].map((status) =>
    [...Map.groupBy(withStatus(reports, status), (each) => each.name)].map(line).join("\n"));
  return [failed && problem(failed), isAll && skipped && h("p.notice", prose(skipped))];
}

function unexaminedNotice(byLanguage) {
  const languages = Object.entries(byLanguage).map(([language, files]) => `${language} (${counted(files, "file")})`);
  return languages.length > 0 && h("p.notice", `Not examined, since no rule reads them: the sources in ${languages.join(", ")}.`);
}

function cyclePicker({ all, cycles }, name) {
  const option = (value, label) => h("option", { value, selected: value === name }, label);
  const onchange = ({ target }) => (location.hash = `funnel/${target.value}`);
  return h("select", { "aria-label": "Research cycle", onchange },
    !name && option("", "Choose a cycle"),
    all.rounds.length > 0 && option("all", all.rounds.length < cycles.length
      ? `The last ${counted(all.rounds.length, "cycle")}` : "All cycles"),
    cycles.toReversed().map((each) => option(String(each.round), `Cycle ${each.round}, ${moment(each.at)}`)));
}

function funnelChart(funnel, survivors) {
  const [total, stages, picked] = [survivors.proposals_total, Object.keys(funnel.stages), choices.get("stage")];
  const bar = (stage, at) => {
    const lost = at ? survivors[stages[at - 1]] - survivors[stage] : 0;
    const onclick = () => choose("stage", picked === stage || !at ? null : stage);
    return h("button.stage", { "aria-pressed": String(picked === stage), onclick },
      h("span.name", STAGE_NAMES[stage]),
      h("span.bar", h("span.kept", { share: survivors[stage] / total }), h("span.lost", { share: lost / total })),
      h("b", number(survivors[stage])), h("span.muted", lost > 0 && `−${number(lost)}`));
  };
  return [
    h("div.card.chart", { role: "group", "aria-label": "Proposals left after each filter" }, stages.map(bar)),
    h("p.muted.funnel-hint", "Choose a bar to see only what was dropped before it."),
  ];
}

const cycleColumn = (account) => account.name === "all" ? [["Cycle", "number", ([round]) => round]] : [];

function chosenSection(account) {
  const columns = [
    ["Proposal", "lead.wide", ([, each]) => [h("a", { href: `#findings/${each.id}` }, prose(each.title)), h("div.muted", each.source)]],
    ["Severity", "", ([, each]) => h("span.badge", each.severity)],
    ["Id", "number", ([, each]) => h("code", each.id)],
    ...cycleColumn(account),
  ];
  // What a bar dropped should come right below it.
  return !choices.get("stage") && section(["Chosen", h("span.count", number(account.survivors.shown))], null,
    account.chosen ? paged("chosen", account.chosen, (page) => table(columns, page))
      : h("p.muted", "Only their number is kept for this cycle."));
}

function droppedSection(funnel, account) {
  const { dropped, survivors } = account;
  if (!dropped) return section("Dropped", null, h("p.muted", "Only the counts are kept for this cycle."));
  const stage = choices.get("stage");
  const [field, rows] = searched("dropped", "Search dropped proposals",
    dropped.filter(([, each]) => !stage || funnel.stages[stage].includes(each.filter)),
    ([, each]) => `${each.title} ${each.source} ${funnel.filters[each.filter]} ${each.reason}`);
  const columns = [
    ["Proposal", "lead.wide", ([, each]) => [prose(each.title || "(no title)"), h("div.muted", each.source)]],
    ["Why", "wide", ([, each]) => [capital(funnel.filters[each.filter] ?? each.filter), h("div.muted", prose(each.reason))]],
    ...cycleColumn(account),
  ];
  // Earlier releases listed a structural fix, and not its instances.
  const unlisted = !stage || stage === "shown" ? survivors.proposals_total - survivors.shown - dropped.length : 0;
  return section([stage ? `Dropped before “${STAGE_NAMES[stage]}”` : "Dropped", h("span.count", number(rows.length))], field,
    rows.length ? paged("dropped", rows, (page) => table(columns, page)) : h("p.muted", "None."),
    unlisted > 0 && h("p.muted.funnel-hint", `${counted(unlisted, "more proposal")} went with a structural fix that is listed as one.`));
}

function researcherSection(reports) {
  const sorted = ["failed", "skipped", "ok"].flatMap((status) => withStatus(reports, status));
  return section(["Researchers", h("span.count", number(reports.length))], null, table([
    ["Researcher", "lead.wide", (each) => [each.name, [each.reason, ...each.notes].map((text) => h("div.muted", prose(capital(text))))]],
    ["Status", "", (each) => badge(each.status)],
    ["Proposals", "number", (each) => each.status === "ok" ? number(each.count) : "–"],
  ], sorted));
}

function weightsSection({ rounds, sources }) {
  const curve = ({ name, rows, weights }) => {
    const points = weights.map((weight, at) => [4 + (232 * at) / (weights.length - 1), 68 - 64 * weight]);
    const [line, now, [x, y]] = [`M${points.join("L")}`, weights.at(-1), points.at(-1)];
    const said = weights.map((each, at) => `${at ? `cycle ${rounds[at]}` : "at first"} ${each.toFixed(2)}`).join(", ");
    return h("figure.card.curve",
      h("figcaption", h("span.title", name), h("b", now.toFixed(2))),
      h("svg", { viewBox: "0 0 240 72", role: "img", "aria-label": said }, h("title", said),
        [4, 36, 68].map((level) => h("line", { x1: 4, x2: 236, y1: level, y2: level })),
        h("path.area", { d: `${line}V68H4Z` }), h("path.stroke", { d: line }), h("circle", { cx: x, cy: y, r: 3 })),
      h("div.axis", h("span", `${weights[0].toFixed(2)} at first`), h("span", `${counted(rows, "row")}, to cycle ${rounds.at(-1)}`)));
  };
  return section("Source weights", h("span.muted", "from 0 to 1; merged fixes raise them, refutations and failures lower them"),
    h("div.curves", sources.slice(0, MOST_CURVES).map(curve)),
    sources.length > MOST_CURVES && h("p.muted", prose("`outrider ledger weights` has the other sources.")));
}

function ledgerSection(all) {
  const [field, rows] = searched("ledger", "Search the ledger", all,
    (each) => `#${each.issue} ${each.title} ${each.source} ${words(each.outcome)} ${each.reason}`);
  const columns = [
    ["Proposal", "lead.wide", (each) => [each.issue > 0 && h("span.muted", `#${each.issue} `), prose(each.title),
      h("div.muted", each.source)]],
    ["Outcome", "wide", (each) => [badge(each.outcome), h("div.muted", prose(each.reason))]],
    ["Cycle", "number", (each) => each.round],
  ];
  return section(["Ledger", h("span.count", number(rows.length))], field,
    rows.length ? paged("ledger", rows, (page) => table(columns, page)) : h("p.muted", "None."));
}
