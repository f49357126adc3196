// The view of explorations.

const REPORT_TAGS = new Set(["p", "ul", "ol", "li", "blockquote", "em", "strong", "s", "pre", "hr", "br", "table", "thead",
  "tbody", "tr", "th", "td", "h2", "h3", "h4"]);

function explorationsView(need, chosen) {
  const all = need("explorations");
  if (!all.length) {
    return empty("No explorations yet", "Each report appears here, with the lines that it cites and a map of the code.",
      ['outrider explore "how do sessions expire?"', "Send agents through the code"]);
  }
  const id = chosen || all[0].id;
  const entry = (each) => h("a", { href: `#explorations/${each.id}`, "aria-current": each.id === id && "true" },
    h("span.eyebrow", each.id, each.is_archived && badge("archived"), each.status !== "completed" && badge(each.status)),
    h("span.goal", each.goal));
  return h("div.split",
    h("nav.shelf", { "aria-label": "Explorations" }, paged("explorations", all, (page) => h("div", page.map(entry)))),
    h("div", whenLoaded(() => explorationPane(id, need(`explorations/${id}`)))));
}

function explorationPane(id, { session, report, sources, has_lines_of_today }) {
  const { coverage, tokens } = session;
  const [title, ...more] = session.goal.trim().split("\n");
  const facts = [
    session.level && `${words(session.level)} level`,
    coverage?.total > 0 && `cites ${coverage.covered} of ${counted(coverage.total, "file")} to read`,
    tokens.input + tokens.output > 0 && `${brief(tokens.input + tokens.output)} tokens`,
  ];
  const explorer = ([key, each]) => h("li", badge(each.status, key), ` ${each.role}`,
    each.status !== "done" && ` (${each.failure ?? words(each.status).toLowerCase()})`);
  return [
    h("div.hero", h("div",
      h("p.eyebrow", badge(session.status), h("span", id), h("span", moment(session.created_at))),
      h("h1.question", title.slice(0, 300)), more.length > 0 && h("p.goal", more.join(" ")),
      h("p.muted", facts.filter(Boolean).join(" · ")),
      !report.length && h("ul.explorers", Object.entries(session.explorers).map(explorer)))),
    h("div", session.error && problem(session.error), has_lines_of_today && report.length > 0 &&
      h("p.notice", "No map or cited lines were kept with this exploration, so citations open the files as they are now.")),
    h("div", sources.files.length > 0 && mapSection(id, sources)),
    h("div.report", reportNodes(report, sources.cited, id)),
  ];
}

// The lines of an opened citation go below the block that it stands in.
function reportNodes(nodes, cited, key, opened = null) {
  const citation = (written, at, below) => {
    const [button, lines] = disclosure(at, written, () => citedLines(cited[written]));
    button.classList.replace("toggle", "citation");
    below.push(lines);
    return button;
  };
  return nodes.map((node, position) => {
    const at = `${key} ${position}`;
    if (typeof node === "string") return node;
    const [tag, ...children] = node;
    if (tag === "cite") return citation(children[0], at, opened);
    if (tag === "code") return h("code", children);
    const below = ["em", "strong", "s"].includes(tag) ? opened : [];
    const inner = reportNodes(children, cited, at, below);
    return h(REPORT_TAGS.has(tag) ? tag : "h4", inner, below !== opened && below);
  });
}

function citedLines({ path, start, end, first, lines }) {
  const row = (text, at) => [start <= first + at && first + at <= end ? "marked" : "", [first + at], text];
  return h("div.file.cited", h("p.path", path), listing(path, lines.map(row)));
}
