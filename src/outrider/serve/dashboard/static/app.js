// The frame: which view is shown, and keeping its documents fresh.

const POLL_MS = 1500;

const given = JSON.parse(document.getElementById("given").textContent);
// An export is of one repository, and is made to be shared.
const VIEWS = {
  tonight: tonightView, findings: findingsView, funnel: funnelView, explorations: explorationsView, ...(!given.documents && { fleet: fleetView }),
};
const [documents, versions] = [new Map(Object.entries(given.documents ?? {})), new Map()];
const darkByDefault = matchMedia("(prefers-color-scheme: dark)");
let [needed, isConnected, hasEnded] = [new Set(), true, false];

// A browser may forbid storage, as for a file.
function stored(name, value) {
  try {
    return value === undefined ? localStorage.getItem(name) : localStorage.setItem(name, value);
  } catch {
    return null;
  }
}

class Unavailable extends Error {}

function need(name) {
  needed.add(name);
  const found = documents.get(name) ?? (given.documents && { error: "This export does not include that." });
  if (!found || found.error) throw new Unavailable(found?.error);
  return found;
}

function whenLoaded(view) {
  try {
    return view();
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    return error.message ? problem(error.message) : h("p.muted.loading", "Loading…");
  }
}

function draw() {
  const [named, chosen] = location.hash.slice(1).split("/");
  const view = Object.hasOwn(VIEWS, named) ? named : "tonight";
  const isDark = (choices.get("theme") ?? stored("theme") ?? (darkByDefault.matches ? "dark" : "light")) === "dark";
  const turnTheme = (to = isDark ? "light" : "dark") => (stored("theme", to), choose("theme", to));
  const focused = document.activeElement?.id;
  const tab = (name) => h("a", { href: `#${name}`, "aria-current": name === view && "page" }, capital(name));
  const state = given.exported_at ? `Exported ${moment(given.exported_at)}` : isConnected ? "Live" : "Disconnected";
  const theme = { "aria-label": "Dark theme", "aria-pressed": String(isDark), onclick: () => turnTheme() };
  needed = new Set();
  document.title = `${capital(view)} · ${visible(given.name)} · Outrider`;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  morph(document.getElementById("page"), h("div", { id: "page" },
    h("header", h("div.frame",
      h("span.brand", h("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: "M3 4l18 8-18 8 5-8z" })),
        h("b", "Outrider"), h("span", given.name)),
      h("nav", { "aria-label": "Views" }, Object.keys(VIEWS).map(tab)),
      h(`span.state.${given.exported_at ? "" : isConnected ? "good" : "bad"}`, { role: "status" }, state),
      h("button.theme", theme, h("svg", { viewBox: "0 0 24 24", "aria-hidden": true },
        h("circle", { cx: 12, cy: 12, r: 8 }), h("path", { d: "M12 4a8 8 0 0 1 0 16z" }))))),
    h("main.frame", hasEnded ? endedNotice() : whenLoaded(() => VIEWS[view](need, chosen))),
    decisionBar()));
  if (focused && document.activeElement.id !== focused) document.getElementById(focused)?.focus({ preventScroll: true });
  centreNewMap();
  for (const name of needed) if (!given.documents && !versions.has(name)) refresh(name);
}

function endedNotice() {
  return empty("This dashboard has ended", "Another has its port now. Open the address that was printed at its start.");
}

// Answers for one document may overtake each other, and an older one must not undo a decision on the page.
const fetches = new Map();
function refresh(name) {
  if (!versions.has(name)) versions.set(name, "");
  fetches.set(name, Promise.resolve(fetches.get(name)).then(() => fetchDocument(name)));
  return fetches.get(name);
}

async function fetchDocument(name) {
  const [wasConnected, hadEnded, version] = [isConnected, hasEnded, versions.get(name)];
  try {
    const response = await fetch(`documents/${name}`, { headers: { "If-None-Match": version } });
    hasEnded = response.status === 403; // the secret is another at each start
    if (response.status !== 304 && !hasEnded) {
      documents.set(name, response.ok ? await response.json() : { error: `The server answered ${response.status}.` });
      versions.set(name, response.headers.get("ETag") ?? "none");
    }
    isConnected = !hasEnded;
  } catch {
    isConnected = false;
  }
  if (isConnected !== wasConnected || hasEnded !== hadEnded || versions.get(name) !== version) draw();
}

const refreshAll = () => Promise.all([...needed].map(refresh));

async function poll() {
  if (!document.hidden) await refreshAll();
  setTimeout(poll, POLL_MS);
}

for (const type of ["click", "input", "change", "keydown"]) {
  document.addEventListener(type, (event) => {
    // The first click has moved the next card, or a confirmation, under the pointer.
    if (type === "click" && event.detail > 1 && event.target.closest(".actions")) return;
    event.composedPath().find((each) => each.handlers?.[type])?.handlers[type](event);
  });
}
document.addEventListener("keydown", onShortcut);
addEventListener("hashchange", () => {
  lastOutcome = null;
  choices.delete("form");
  draw();
  scrollTo(0, 0);
  if (!given.documents) refreshAll();
});
darkByDefault.addEventListener("change", draw);
draw();
if (!given.documents) setTimeout(poll, POLL_MS);
