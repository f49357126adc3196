// What the views share: wording, and small controls.

const PAGE_ROWS = 25;
const STATUSES = {
  not_started: "Not started", round_cap: "Finished its rounds", token_cap: "Out of tokens", time_cap: "Out of time",
  cost_cap: "Out of money",
  operator_stop: "Stopped by you", guard: "Stopped by a guard", drained: "Worked off its issues",
  max_unreviewed: "Waits for your review", starved: "Waits for tokens", in_fleet: "In a fleet",
};
const TONES = {
  good: ["ok", "completed", "done", "merged", "merged_clean", "round_cap", "drained", "promoted", "passed"],
  busy: ["running", "starting", "exploring", "dispatching", "synthesizing", "in_progress",
    "working", "busy", "in_fleet"],
  bad: ["failed", "crashed", "error", "guard", "damaged", "timeout", "qa_failed", "reverted", "researchers_failed",
    "agents_unavailable", "sandbox_missing", "drain_failed", "silent"],
  warn: ["token_cap", "cost_cap", "time_cap", "operator_stop", "stalled", "rejected", "refuted", "max_unreviewed",
    "starved", "not_run"],
};

// What the reader has opened, chosen or typed, by key. Every change to it draws the page again.
const choices = new Map();

function choose(key, value) {
  choices.set(key, value);
  draw();
}

const number = (value) => (value ?? 0).toLocaleString("en");
const brief = (value) => (value ?? 0).toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, each) => total + each, 0);
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const words = (name) => name === "ok" ? "OK" : capital(name.replaceAll("_", " "));

function moment(time) {
  const date = new Date(time ?? NaN);
  return isNaN(date) ? "" : date.toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
}

function duration(seconds) {
  const [whole, minutes] = [Math.round(seconds), Math.floor(Math.round(seconds) / 60)];
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h` + (minutes % 60 ? ` ${minutes % 60} min` : "");
  return minutes ? `${minutes} min` + (whole % 60 ? ` ${whole % 60} s` : "") : `${whole} s`;
}

// Text in which `this` is code.
const prose = (text) => text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", part) : part));

function badge(state, label = words(state)) {
  return h(`span.badge.${Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? ""}`, label);
}

function section(title, aside, ...body) {
  return h("section", h("div.heading", h("h2", title), aside), body);
}

function command(line, purpose) {
  return h("div.command", h("code", line), h("span", purpose));
}

function empty(title, text, ...commands) {
  return h("div.empty", h("h1", title), h("p", text), h("div.commands", commands.map((each) => command(...each))));
}

function problem(message) {
  return h("p.notice.bad", { role: "alert" }, prose(message));
}

function meter(share) {
  return h("span.meter", { "aria-hidden": true }, h("span", { share: share || 0 }));
}

function figure(title, value, unit, below) {
  return h("div.figure", h("dt", title), h("dd", h("b", value), " ", h("span.unit", unit)), h("dd.below", below));
}

const dollars = (value) => value.toLocaleString("en", { style: "currency", currency: "USD", maximumFractionDigits: value < 0.01 ? 4 : 2 });

function budgetFigures({ tokens, seconds, cost, budget_tokens: mostTokens, budget_hours: hours, budget_usd: mostMoney }) {
  return [
    figure("Tokens", brief(tokens), mostTokens && `of ${brief(mostTokens)}`, meter(tokens / mostTokens)),
    cost?.cost_usd != null && figure(cost.partial ? "Cost, at least" : cost.estimated ? "Cost, estimated" : "Cost",
      dollars(cost.cost_usd), mostMoney && `of ${dollars(mostMoney)}`, mostMoney && meter(cost.cost_usd / mostMoney)),
    figure("Time", duration(seconds), hours && `of ${duration(hours * 3600)}`, meter(seconds / 3600 / hours)),
  ];
}

// A button and what it opens. The body is made only then.
function disclosure(key, label, body, startsOpen = false) {
  const isOpen = choices.get(key) ?? startsOpen;
  const button = h("button.toggle", { "aria-expanded": String(isOpen), onclick: () => choose(key, !isOpen) }, label);
  return [button, isOpen && body()];
}

function scrolling(label, ...content) {
  return h("div.scrolling", { tabindex: 0, role: "group", "aria-label": label }, content);
}

// A column is a title, a class and a function of the row. On a phone each row becomes a block.
function table(columns, rows) {
  const cell = (row) => ([title, kind, value]) => h(`td.${kind}`, { "data-title": title }, value(row));
  return h("table.rows",
    h("thead", h("tr", columns.map(([title, kind]) => h(`th.${kind}`, { scope: "col" }, title)))),
    h("tbody", rows.map((row) => h("tr", columns.map(cell(row))))));
}

// Only one page of a list is ever in the document, however long the list is.
function paged(key, rows, show) {
  const last = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
  const page = Math.min(choices.get(`${key} page`) ?? 0, last);
  const turn = (label, to) => h("button.plain", {
    "aria-disabled": String(to < 0 || to > last),
    onclick: () => choose(`${key} page`, Math.max(0, Math.min(to, last))),
  }, label);
  const [first, end] = [page * PAGE_ROWS, Math.min(rows.length, (page + 1) * PAGE_ROWS)];
  return [
    show(rows.slice(first, end), first),
    last > 0 && h("div.pager", h("span", `${number(first + 1)}–${number(end)} of ${number(rows.length)}`),
      turn("Previous", page - 1), turn("Next", page + 1)),
  ];
}

// Gives a search field, and the rows that have all of its words.
function searched(key, label, rows, textOf) {
  const typed = choices.get(`${key} search`) ?? "";
  const wanted = typed.toLowerCase().split(/\s+/).filter(Boolean);
  const oninput = ({ target }) => {
    choices.delete(`${key} page`);
    choose(`${key} search`, target.value);
  };
  const matches = (row, text = textOf(row).toLowerCase()) => wanted.every((word) => text.includes(word));
  return [
    h("input", { type: "search", value: typed, placeholder: label, "aria-label": label, oninput }),
    wanted.length ? rows.filter((row) => matches(row)) : rows,
  ];
}

// A row is a class, its numbers, and its text.
function listing(label, rows) {
  const line = ([kind, numbers, text]) => h(`div.line.${kind}`, numbers.map((each) => h("i", each)), h("span", text));
  return scrolling(label, h("div.listing", rows.map(line)));
}
