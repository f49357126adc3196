({ kind, value, selector }) => {
  const sides = ["top", "right", "bottom", "left"];
  const corners = ["top-left", "top-right", "bottom-left", "bottom-right"];
  const properties = {
    colour: ["color", "background-color", "fill", "stroke", ...sides.map((side) => `border-${side}-color`)],
    spacing: ["row-gap", "column-gap", ...sides.flatMap((side) => [`margin-${side}`, `padding-${side}`])],
    radius: corners.map((corner) => `border-${corner}-radius`),
    "font-size": ["font-size"],
    shadow: ["box-shadow"],
  }[kind];
  // One colour has many spellings, and one pixel.
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const pixels = new Map();
  const pixel = (colour) => {
    if (!pixels.has(colour) && CSS.supports("color", colour)) {
      canvas.clearRect(0, 0, 1, 1);
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
      pixels.set(colour, canvas.getImageData(0, 0, 1, 1).data.join());
    }
    return pixels.get(colour);
  };
  const spelt = (text) => (kind === "colour" ? pixel(text) : text.replace(/rgba?\([^)]*\)/g, pixel));
  const visible = [...document.querySelectorAll(selector || "body, body *")].filter((element) => element.checkVisibility());
  if (!properties) return selector ? visible : [];
  const sample = document.body.appendChild(document.createElement("div"));
  sample.style.setProperty(properties[0], value, "important");
  const wanted = spelt(getComputedStyle(sample).getPropertyValue(properties[0]));
  sample.remove();
  // Tailwind puts empty shadows before a real one.
  const matches = (found) => (kind === "shadow" ? found.endsWith(wanted) : found === wanted);
  return visible.filter((element) => properties.some((name) => matches(spelt(getComputedStyle(element).getPropertyValue(name)))));
}
