// Making and updating elements. A string only ever becomes a text node or an attribute's value.

const SVG_TAGS = new Set(["svg", "g", "path", "line", "circle", "rect", "text", "title", "defs", "marker"]);
// These can hide text, or show it in another order than it has.
const UNSEEN = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

function visible(text) {
  return String(text).replace(UNSEEN, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

// h("p.note", {title: "…"}, "text", [more]). The attributes may be left out; null and false children are.
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElementNS(`http://www.w3.org/${SVG_TAGS.has(tag) ? "2000/svg" : "1999/xhtml"}`, tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  node.classList.add(...classes.filter(Boolean));
  node.handlers = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.handlers[name.slice(2)] = value;
    else if (name === "value" && tag === "textarea") node.value = value;
    else if (name === "share") node.share = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  if (node.share != null) node.style.width = `${100 * Math.min(1, node.share)}%`;
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) node.append(child);
    else if (child || child === 0) node.append(visible(child));
  }
  return node;
}

// Makes `old` look like `fresh` in place, so that focus, selection and scrolling survive an update.
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) return void (old.data !== fresh.data && (old.data = fresh.data));
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (name === "style") old.style.width = fresh.style.width; // the page's policy forbids the attribute
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  old.handlers = fresh.handlers;
  const [olds, freshes, value] = [[...old.childNodes], [...fresh.childNodes], fresh.value];
  freshes.forEach((each, at) => (olds[at] ? morph(olds[at], each) : old.append(each)));
  olds.slice(freshes.length).forEach((each) => each.remove());
  if (["INPUT", "SELECT", "TEXTAREA"].includes(old.nodeName) && old.value !== value) old.value = value;
}
