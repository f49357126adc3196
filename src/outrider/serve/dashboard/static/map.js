// The map of a reading list: its core in the middle, what calls into it on the left, and the rest on the right.

const NODE = { width: 216, height: 44, gap: 10, apart: 76, margin: 34 };
const SHORT_COLUMN = 6; // files, until all are asked for
const PRIORITIES = { must: "Must read", should: "Should read", reference: "Reference" };

function mapSection(id, sources) {
  const showsAll = choices.get(`${id} all`);
  const { places, width, height } = mapLayout(sources, showsAll ? Infinity : SHORT_COLUMN);
  const files = sources.files.filter((each) => places.has(each.path));
  const links = sources.links.filter((each) => places.has(each.source) && places.has(each.target));
  const picked = files.find((each) => each.path === choices.get(`${id} file`));
  const touches = (link) => picked && [link.source, link.target].includes(picked.path);
  const near = new Set(links.filter(touches).flatMap((each) => [each.source, each.target]));

  const node = (file) => {
    const [, folder, name] = file.path.match(/^(.*?)([^/]*)$/s);
    const [{ x, y }, onclick] = [places.get(file.path), () => choose(`${id} file`, file === picked ? null : file.path)];
    const onkeydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), onclick());
    const isFaint = picked && file !== picked && !near.has(file.path);
    const role = { tabindex: 0, role: "button", "aria-label": file.path, "aria-pressed": String(file === picked) };
    return h(`g.node.${file.priority}.${isFaint ? "faint" : ""}`, { transform: `translate(${x} ${y})`, onclick, onkeydown, ...role },
      h("title", file.path), h("rect", { width: NODE.width, height: NODE.height, rx: 7 }),
      h("text.name", { x: 11, y: folder ? 19 : 27 }, ending(name, 24)), h("text.folder", { x: 11, y: 34 }, ending(folder, 31)),
      file.is_cited && h("circle", { cx: NODE.width - 13, cy: 15, r: 3.5 }));
  };
  const arrow = (link) => h(`path.link.${touches(link) ? "near" : picked ? "faint" : ""}`,
    { d: linkPath(places.get(link.source), places.get(link.target)), "marker-end": "url(#head)" },
    h("title", link.names.join(", ")));
  const head = h("marker", { id: "head", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8,
    markerUnits: "userSpaceOnUse", orient: "auto" }, h("path", { d: "M0 .5L8 4L0 7.5Z" }));
  const legend = h("span.legend", Object.entries(PRIORITIES).map(([name, label]) => h(`span.${name}`, label)), h("span.cited", "Cited"));
  const more = (showsAll || files.length < sources.files.length) && h("button.plain",
    { onclick: () => choose(`${id} all`, !showsAll) }, showsAll ? "Show fewer" : `Show all ${sources.files.length} files`);

  return section("Reading list", legend, h("div.card",
    scrolling("Map of the files", h("svg.map", { width, viewBox: `0 0 ${width} ${height}` }, h("defs", head), links.map(arrow), files.map(node))),
    h("div.about", { "aria-live": "polite" }, more, picked ? aboutFile(picked, sources.links)
      : h("p.muted", "Arrows are calls and uses. Choose a file to see their names."))));
}

// On a narrow screen a map starts at its core, and then stays where the reader puts it.
function centreNewMap() {
  const core = document.querySelector(".node.must");
  const frame = core?.closest(".scrolling");
  if (!frame || frame.centredFor === location.hash) return;
  const middle = (node, { left, width } = node.getBoundingClientRect()) => left + width / 2;
  frame.scrollLeft += middle(core) - middle(frame);
  frame.centredFor = location.hash;
}

function aboutFile(file, links) {
  const ranges = file.ranges.map((each) => each.join("-")).join(", ");
  const names = (link) => link.names.map((each, at) => [at > 0 && ", ", h("code", each)]);
  return [
    h("p", h("b", file.path), ranges && h("span.muted", ` lines ${ranges}`)), h("p", prose(file.reason)),
    h("ul", links.filter((each) => each.source === file.path).map((each) => h("li", "Uses ", names(each), ` of ${each.target}`)),
      links.filter((each) => each.target === file.path).map((each) => h("li", `${each.source} uses `, names(each)))),
  ];
}

const ending = (text, most) => (text.length > most ? `…${text.slice(1 - most).replace(/^[^/]+(?=\/.)/, "")}` : text);

function mapLayout({ files, links }, most) {
  const core = new Set(files.filter((each) => each.priority === "must").map((each) => each.path));
  const has = (test) => links.some(test);
  const [callers, middle, callees, loose] = [[], [], [], []];
  for (const { path } of files) {
    const calls = has((each) => each.source === path && core.has(each.target));
    const isCalled = has((each) => each.target === path && core.has(each.source));
    if (core.has(path)) middle.push(path);
    else if (calls || (!isCalled && has((each) => each.source === path))) callers.push(path);
    else (has((each) => each.target === path) ? callees : loose).push(path);
  }
  const columns = [callers, middle, callees].filter((each) => each.length).map((each) => each.slice(0, most));
  const [across, down] = [NODE.width + NODE.apart, NODE.height + NODE.gap];
  const [tallest, places] = [Math.max(0, ...columns.map((each) => each.length)), new Map()];
  const count = Math.max(columns.length, Math.min(3, loose.length));
  const put = (path, column, row) => places.set(path, { x: NODE.margin + column * across, y: 16 + row * down, column });
  columns.forEach((paths, column) => paths.forEach((path, row) => put(path, column, row + (tallest - paths.length) / 2)));
  // Files with no arrow stand apart, below.
  loose.slice(0, most).forEach((path, at) => put(path, at % count, tallest + 0.4 + Math.floor(at / count)));
  const bottom = Math.max(...[...places.values()].map((each) => each.y));
  return { places, width: 2 * NODE.margin + count * across - NODE.apart, height: bottom + NODE.height + 16 };
}

function linkPath(from, to) {
  const [y1, y2] = [from.y + NODE.height / 2, to.y + NODE.height / 2];
  if (from.column === to.column) {
    const [x, side] = from.column ? [from.x + NODE.width, 1] : [from.x, -1];
    const bend = x + side * Math.min(NODE.margin + 8, 22 + Math.abs(y2 - y1) / 12);
    return `M${x} ${y1 + 8}C${bend} ${y1 + 8} ${bend} ${y2 - 8} ${x} ${y2 - 8}`;
  }
  const isForward = from.column < to.column;
  const [x1, x2] = isForward ? [from.x + NODE.width, to.x] : [from.x, to.x + NODE.width];
  const [pull, shift] = isForward ? [NODE.apart / 2, 0] : [-NODE.apart / 2, 12];
  return `M${x1} ${y1 + shift}C${x1 + pull} ${y1 + shift} ${x2 - pull} ${y2 + shift} ${x2} ${y2 + shift}`;
}
