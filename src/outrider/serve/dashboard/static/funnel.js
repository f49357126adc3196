// The view of what became of proposals.

const STAGE_NAMES = {
  proposals_total: "Proposed", proposals_after_dedup: "New", proposals_after_gap_confirm: "Evidence holds",
  proposals_after_constitution: "Within the rules", proposals_after_verify: "Not refuted",
  proposals_after_roi: "Of use to someone", shown: "Chosen",
};
const MOST_CURVES = 24;

function funnelView(need, chosen) {
  const [funnel, ledger] = [need("funnel"), need("ledger")];
  if (!funnel.cycles.length && !ledger.rows.length) {
    return empty("No proposals yet", "Each research cycle shows here which filter dropped which proposal, and why.",
      ["outrider discover", "Look for work, and change nothing"]);
  }
  const one = funnel.cycles.filter((each) => String(each.round) === chosen);
  const cycles = one.length ? one : funnel.cycles;
  return [
    h("div", cycles.length ? [funnelChart(funnel, cycles, one[0]), droppedSection(funnel, cycles)] : h("h1", "Funnel")),
    ledger.rows.length > 0 && [weightsSection(ledger), ledgerSection(ledger.rows)],
  ];
}

function funnelChart(funnel, cycles, one) {
  const left = (stage) => sum(cycles.map((each) => each.survivors[stage]));
  const [total, stages, picked] = [left("proposals_total"), Object.keys(funnel.stages), choices.get("stage")];
  const unverified = cycles.filter((each) => !each.had_skeptic).length;
  const onchange = ({ target }) => (location.hash = `funnel/${target.value}`);
  const bar = (stage, at) => {
    const lost = at ? Math.max(0, left(stages[at - 1]) - left(stage)) : 0;
    const onclick = () => choose("stage", picked === stage || !at ? null : stage);
    return h("button.stage", { "aria-pressed": String(picked === stage), onclick },
      h("span.name", STAGE_NAMES[stage]),
      h("span.bar", h("span.kept", { share: left(stage) / (total || 1) }), h("span.lost", { share: lost / (total || 1) })),
      h("b", number(left(stage))), h("span.muted", lost > 0 && `−${number(lost)}`));
  };
  return [
    h("div.hero",
      h("div", h("h1", `${number(left("shown"))} of ${counted(total, "proposal")} chosen`),
        h("p.muted", "Choose a filter to see what it dropped.")),
      h("select", { "aria-label": "Research cycle", onchange },
        h("option", { value: "" }, `All ${counted(funnel.cycles.length, "cycle")}`),
        funnel.cycles.toReversed().map((each) => h("option", { value: each.round, selected: each === one },
          `Cycle ${each.round}, ${moment(each.at)}`)))),
    h("div.card.chart", { role: "group", "aria-label": "Proposals left after each filter" }, stages.map(bar)),
    unverified > 0 && h("p.notice", `No skeptic took part in ${one ? "this cycle" : counted(unverified, "cycle")}.`),
  ];
}

function droppedSection(funnel, cycles) {
  const [stage, forgotten] = [choices.get("stage"), cycles.filter((each) => !each.dropped).length];
  const all = cycles.toReversed().flatMap((cycle) => (cycle.dropped ?? []).map((each) => [cycle.round, each]));
  const [field, rows] = searched("dropped", "Search dropped proposals",
    all.filter(([, each]) => !stage || funnel.stages[stage].includes(each.filter)),
    ([, each]) => `${each.title} ${each.source} ${funnel.filters[each.filter]} ${each.reason}`);
  const columns = [
    ["Proposal", "lead.wide", ([, each]) => [prose(each.title || "(no title)"), h("div.muted", each.source)]],
    ["Why", "wide", ([, each]) => [capital(funnel.filters[each.filter] ?? each.filter), h("div.muted", prose(each.reason))]],
    ["Cycle", "number", ([round]) => round],
  ];
  return section([stage ? `Dropped before “${STAGE_NAMES[stage]}”` : "Dropped", h("span.count", number(rows.length))], field,
    rows.length ? paged("dropped", rows, (page) => table(columns, page)) : h("p.muted", "None."),
    forgotten > 0 && h("p.muted", `Of ${counted(forgotten, "older cycle")}, only the counts are kept.`));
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
