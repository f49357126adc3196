// The view of the kept findings.

const FINDING_STATES = {
  open: "Open", filed: "Filed, not fixed", fixed: "Fixed", dismissed: "Dismissed", stale: "Stale", refuted: "Refuted",
  dropped: "Dropped", excluded: "Excluded",
};
const QUEUE_STATES = { queued: "Queued", held: "Held" };
const GROUNDS = { docs: "The docs say", sibling: "Its sibling has", regression: "Before, it was" };

function findingsView(need, chosen) {
  const found = need("findings");
  if (!found.findings.length) {
    return empty("No findings yet", "Each finding appears here with its code, and a bug with the test that shows it.",
      ["outrider hunt", "Find real bugs"], ["outrider discover", "Find what is untidy"]);
  }
  const open = found.findings.filter((each) => each.state === "open");
  const reproduced = open.filter((each) => each.reproduction).length;
  const [held, unfixed] = ["held", "ended"].map((state) => found.findings.filter((each) => each.queue?.state === state).length);
  return [
    h("div.hero", h("div", h("h1", counted(open.length, "open finding")),
      h("p.muted", `${number(reproduced)} reproduced, ${number(open.filter(isVerified).length)} verified by a skeptic. `,
        "A queued finding is an issue, which the next ", h("code", "loop"), " or ", h("code", "run"), " works on."),
      held > 0 && h("p.muted", `Filed, but held until you act: ${number(held)}.`),
      unfixed > 0 && h("p.muted", `Filed, but closed or given up with no fix that stands: ${number(unfixed)}.`))),
    chosen ? oneFinding(found, chosen) : findingList(found, { canDecide: IS_LIVE }),
  ];
}

const stateOf = (finding) => QUEUE_STATES[finding.queue?.state] ?? FINDING_STATES[finding.state];
const isVerified = (finding) => finding.verdict === "survived";
const placesOf = (finding) => finding.locations.map((each) => `${each.path}:${each.start}`);

function oneFinding({ findings, tracker }, id) {
  const named = findings.filter((each) => each.fingerprint.startsWith(id));
  return section("Finding", h("a", { href: "#findings" }, "All findings"),
    named.length ? named.map((each) => findingCard(each, true, IS_LIVE && tracker)) : problem("No kept finding has that id."));
}

function findingList({ findings, tracker }, { canDecide }) {
  const filters = [
    filterBy("State", findings, stateOf, "Open"),
    filterBy("Severity", findings, (each) => capital(each.severity)),
    filterBy("Evidence", findings, (each) => each.reproduction ? "Reproduced" : isVerified(each) ? "Verified" : "Unverified"),
    filterBy("Source", findings, (each) => each.source),
  ];
  const [byPath, inPath] = searched("finding paths", "Path", findings, (each) => placesOf(each).join(" "));
  // One that was just decided stays where it is, so that the decision can be seen and undone.
  const filtered = inPath.filter((each) => choices.has(`${each.fingerprint} decided`) || filters.every(([, passes]) => passes(each)));
  const [byWords, rows] = searched("findings", "Search findings", filtered,
    (each) => [each.id, each.title, each.evidence, each.matters, each.rule, each.source, ...placesOf(each)].join(" "));
  const hints = canDecide ? keyHints(["q", "queue"], ["d", "dismiss"], ["/", "search"]) : keyHints(["/", "search"]);
  return [
    h("div.filters", byWords, byPath, filters.map(([control]) => control)),
    section(counted(rows.length, "finding"), hints, rows.length
      ? paged("findings", rows, (page, first) => page.map((each, at) => findingCard(each, first + at === 0, canDecide && tracker)))
      : h("p.muted", "None matches.")),
  ];
}

// Gives the control, and the test of a finding.
function filterBy(label, findings, valueOf, usual = "") {
  const wanted = choices.get(`findings ${label}`) ?? usual;
  const groups = new Map([...(usual ? [[usual, []]] : []), ...Map.groupBy(findings, valueOf)]);
  const onchange = ({ target }) => {
    for (const key of ["findings page", ...findings.map((each) => `${each.fingerprint} decided`)]) choices.delete(key);
    choose(`findings ${label}`, target.value);
  };
  const options = [...groups].map(([value, all]) => h("option", { value, selected: value === wanted }, `${value} (${number(all.length)})`));
  return [
    h("select", { "aria-label": label, onchange }, h("option", { value: "" }, `Any ${label.toLowerCase()}`), options),
    (finding) => !wanted || valueOf(finding) === wanted,
  ];
}

function findingCard(finding, startsOpen, tracker) {
  const id = `finding-${finding.fingerprint}`;
  const evidence = finding.reproduction ? badge("failed", "Reproduced") : !isVerified(finding) && badge("unverified");
  const label = [
    h("span.title", prose(finding.title)),
    h("span.facts", finding.state !== "open" && badge(finding.state === "fixed" ? "ok" : finding.state, stateOf(finding)),
      evidence, h("code", finding.id)),
  ];
  const detail = finding.queue?.state === "held" ? `it is issue ${finding.issue}, and ${finding.queue.obstacle}` : finding.detail;
  const facts = [placesOf(finding)[0], finding.severity, finding.source, detail].filter(Boolean).join(" · ");
  const [toggle, opened] = disclosure(id, label, () => findingBody(id, finding), startsOpen);
  return card(id, finding.state === "open" ? "undecided" : "", [toggle, h("p.remarks", prose(facts))],
    tracker ? findingActions(id, finding, tracker) : [], opened);
}

function findingActions(id, finding, tracker) {
  const make = (doing, decision) => {
    choices.set(`${finding.fingerprint} decided`, true);
    decide(id, doing, { finding: finding.fingerprint, ...decision });
  };
  if (finding.state === "dismissed") {
    return [action("u", "Restore", () => make("Restoring it…", { decision: "dismiss", undo: true }), { stays: true })];
  }
  if (finding.queue) {
    const undo = finding.queue.state === "ended";
    const confirm = tracker !== "local" && `This ${undo ? "reopens" : "closes"} issue ${finding.issue} on GitHub.`;
    return [undo
      ? action("q", "Queue again", () => make("Queueing it…", { decision: "unqueue", undo }), { confirm })
      : action("u", "Take off the queue", () => make("Taking it off…", { decision: "unqueue" }), { confirm, stays: true })];
  }
  const confirm = [
    !isVerified(finding) && "No skeptic has checked it in this code. Queue it if you have read it, and it holds.",
    tracker !== "local" && "It becomes an issue on GitHub, which in a public repository anyone can read.",
  ].filter(Boolean).join(" ");
  const queue = () => make("Queueing it…", { decision: "queue", allow_unverified: !isVerified(finding) });
  return ["open", "dropped"].includes(finding.state) ? [
    action("q", "Queue for tonight", queue, { tone: "primary", confirm }),
    action("d", "Dismiss", (reason) => make("Dismissing it…", { decision: "dismiss", reason }),
      { ask: "Why, if you like", optional: true, most: 2000 }),
  ] : [];
}

function findingBody(id, finding) {
  const { reproduction, locations: [place] } = finding;
  const said = (title, text) => text && h("p.said", h("b", title), ": ", prose(text));
  const block = (title, text, startsOpen = true) => text && h("div.file", disclosure(`${id} ${title}`,
    h("span.title", title), () => scrolling(title, h("pre", text)), startsOpen));
  const [evidence, cited] = [finding.evidence, place ? `${place.path}:${place.start}: ` : ""];
  const happens = evidence.startsWith(cited) ? evidence.slice(cited.length) : evidence;
  const ground = reproduction?.expectation;
  return h("div.body",
    finding.excerpts.slice(0, 1).map((each) => excerpt(id, each, true)),
    !finding.is_in_the_files && place && h("p.muted", "The code is as it was cited; the files no longer have it."),
    said(reproduction ? "Happens" : "Evidence", happens !== finding.title && happens),
    said(reproduction ? "Expected" : "Why it matters", finding.matters),
    ground?.quote && said(GROUNDS[ground.kind] ?? "The code has", `“${ground.quote}” (${ground.path}:${ground.line})`),
    said("Proof", finding.style_proof && String(finding.style_proof)),
    said("Skeptic", finding.reason),
    !reproduction && said("Next", finding.next_step),
    reproduction && [
      reproduction.test ? block(`The test, ${reproduction.test_file}`, reproduction.test) : block("The command", reproduction.command),
      block(`Its output, at ${reproduction.commit.slice(0, 8)}`, reproduction.output),
      block("A trial change with which it passed; nobody has reviewed it", reproduction.mend, false),
    ],
    finding.excerpts.slice(1).map((each) => excerpt(id, each, false)));
}

function excerpt(id, { path, start, end, first, code }, startsOpen) {
  const title = `${path}:${start}${end > start ? `-${end}` : ""}`;
  const row = (text, at) => [start <= first + at && first + at <= end ? "marked" : "", [first + at], text];
  return code && h("div.file",
    disclosure(`${id} ${title}`, h("code.title", title), () => listing(title, code.split("\n").map(row)), startsOpen));
}
