// Making decisions: the cards that offer them, their keys, and the bar that says how they went.

const IS_LIVE = !JSON.parse(document.getElementById("given").textContent).documents;

const underWay = new Map(); // what is being done, by the id of its card
let lastOutcome = null;
let barButton = null; // a view may set one while it is drawn
let isFormShown = false;

// The reader goes on to the next card meanwhile.
async function decide(id, doing, decision) {
  underWay.set(id, doing);
  choose("form", null);
  const { said = [], error } = await send(decision);
  await refreshAll();
  underWay.delete(id);
  choices.set(`${id} error`, error);
  if (!error) choices.delete(`${id} text`);
  if (error || said.length) lastOutcome = { error, lines: error ? [error] : said };
  draw();
}

async function send(decision) {
  try {
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(decision) };
    return await (await fetch("decisions", request)).json();
  } catch {
    return { error: "The dashboard did not answer, so it is not known whether that was done." };
  }
}

// A card that j and k reach. Its choices are made by `action`, and stay in sight while its body is read.
function card(id, kind, heading, actions, body) {
  const offered = actions.filter(Boolean);
  const asking = offered.find((each) => choices.get("form") === `${id} ${each.key}`);
  const error = choices.get(`${id} error`);
  const controls = () => underWay.has(id) ? badge("running", underWay.get(id))
    : asking ? form(id, asking) : offered.map((each) => actionButton(id, each));
  return h(`article.card.${kind}`, { id, tabindex: -1 }, heading,
    offered.length > 0 && h("div.actions", error && h("p.notice.bad", prose(error)), controls()), body);
}

// `act` is given what was typed. With `ask` or `confirm` a form comes first; `optional` lets its text be empty.
const action = (key, label, act, more = {}) => ({ key, label, act, ...more });

function actionButton(id, { key, label, act, ask, confirm, tone, stays }) {
  const onclick = () => {
    if (!ask && !confirm) return stays || goOnFrom(id), act();
    choose("form", `${id} ${key}`);
    document.getElementById(`${id}-${ask ? "text" : "send"}`).focus();
  };
  return h(`button.plain.${tone ?? ""}`, { "data-key": key, "aria-keyshortcuts": key, onclick }, label,
    h("kbd", { "aria-hidden": true }, key));
}

function form(id, { label, act, ask, confirm, optional, most }) {
  isFormShown = true;
  const typed = () => choices.get(`${id} text`) ?? "";
  const cancel = () => (choose("form", null), document.getElementById(id)?.focus());
  const submit = () => {
    if (ask && !optional && !typed().trim()) return document.getElementById(`${id}-text`).focus();
    goOnFrom(id);
    act(typed());
  };
  const onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") cancel();
    if (event.key !== "Enter" || event.shiftKey || event.target.nodeName !== "TEXTAREA") return;
    event.preventDefault();
    submit();
  };
  const oninput = ({ target }) => choices.set(`${id} text`, target.value);
  return h("div.form", { onkeydown },
    confirm && h("p", prose(confirm)),
    ask && h("textarea", { id: `${id}-text`, rows: 2, maxlength: most, placeholder: ask, "aria-label": ask, value: typed(), oninput }),
    h("button.plain.primary", { id: `${id}-send`, onclick: submit }, label),
    h("button.plain", { onclick: cancel }, "Cancel"));
}

function decisionBar() {
  const [offered, id] = [barButton, "bar"];
  barButton = null;
  const dismiss = () => ((lastOutcome = null), draw());
  const outcome = lastOutcome && h(`div.outcome.${lastOutcome.error ? "bad" : ""}`,
    h("div", lastOutcome.lines.slice(-12).map((line) => h("p", prose(line)))),
    h("button.plain", { onclick: dismiss }, "Close"));
  const controls = underWay.has(id) ? badge("running", underWay.get(id))
    : offered?.obstacle ? h("p.muted", prose(offered.obstacle))
    : offered && (choices.get("form") === `${id} ${offered.key}` ? form(id, offered) : actionButton(id, offered));
  const lost = choices.get("form") && !isFormShown && h("div.outcome.bad",
    h("p", "What you were deciding on has changed meanwhile, so nothing was sent."),
    h("button.plain", { onclick: () => choose("form", null) }, "Close", h("kbd", "Esc")));
  isFormShown = false;
  return h("footer", { id, hidden: !outcome && !controls && !lost },
    h("div.frame", h("div", { "aria-live": "polite" }, lost || outcome), h("div.actions", controls)));
}

function keyHints(...pairs) {
  return h("span.keys", [["j k", "move"], ["o", "open"], ...pairs].map(([keys, what]) =>
    h("span", keys.split(" ").map((key) => h("kbd", key)), ` ${what}`)));
}

const cards = () => [...document.querySelectorAll("article.card[id]")];

function goTo(target) {
  if (!target) return;
  target.querySelector(":scope > .toggle[aria-expanded=false]")?.click();
  const shown = document.getElementById(target.id); // opening it has drawn the page again
  shown.focus({ preventScroll: true });
  shown.scrollIntoView({ block: "start" });
}

// After a decision the card closes, and the next that wants one opens.
function goOnFrom(id) {
  const at = cards().findIndex((each) => each.id === id);
  if (at < 0) return;
  const next = cards().slice(at + 1).find((each) => each.matches(".undecided"));
  choose(id, false);
  if (next) goTo(document.getElementById(next.id));
  else document.getElementById(id).focus({ preventScroll: true });
}

function onShortcut(event) {
  // A form can vanish while its text is typed, and the rest of that must not be taken for keys.
  if (choices.get("form")) return event.key === "Escape" && choose("form", null);
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, .form")) return;
  const current = event.target.closest("article.card[id]");
  const at = cards().indexOf(current);
  const button = (within) => [...(within?.querySelectorAll("[data-key]") ?? [])].find((each) => each.dataset.key === event.key);
  if (event.key === "j") goTo(cards()[at + 1]);
  else if (event.key === "k") goTo(cards()[Math.max(0, at - 1)]);
  else if (event.key === "/") document.querySelector("input[type=search]")?.focus();
  else if (event.key === "o") current?.querySelector(":scope > .toggle")?.click();
  else if (!event.repeat && (button(current) ?? button(document.getElementById("bar")))) {
    (button(current) ?? button(document.getElementById("bar"))).click(); // a key that is held down decides only once
  } else return;
  event.preventDefault();
}
