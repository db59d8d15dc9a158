/** Runs in the page. Lists whatever is off the screen, too small to read, out of its box, or on top of other text. */
export function layoutFlaws() {
  const flaws = [];
  for (const details of document.querySelectorAll("details")) details.open = true;
  const shown = (parent, selector) =>
    [...parent.querySelectorAll(selector)]
      .map((element) => ({ element, box: element.getBoundingClientRect(), text: element.textContent }))
      .filter(({ box }) => box.width > 0);
  const overlap = (a, b, slack) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack;
  const isWithin = (a, b) =>
    a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 3 && a.bottom <= b.bottom + 3;
  const pairsOf = (items) => items.flatMap((a, index) => items.slice(index + 1).map((b) => [a, b]));

  if (document.documentElement.scrollWidth > innerWidth) flaws.push("the page scrolls sideways");
  for (const { element, text } of shown(document, ".scroll, figure, .stop")) {
    if (element.scrollWidth > element.clientWidth + 1) flaws.push(`cut off: ${text.slice(0, 60)}`);
  }
  for (const { element: svg, box: frame } of shown(document, "figure svg, #plot svg")) {
    const scale = frame.width / svg.viewBox.baseVal.width;
    const [texts, boxes] = [shown(svg, "text"), shown(svg, ".box")];
    for (const { element, box, text } of texts) {
      if (Number.parseFloat(getComputedStyle(element).fontSize) * scale < 10) flaws.push(`too small: ${text}`);
      if (!isWithin(box, frame)) flaws.push(`out of its picture: ${text}`);
      if (boxes.some((each) => overlap(box, each.box, 3) && !isWithin(box, each.box)))
        flaws.push(`out of its box: ${text}`);
    }
    for (const [a, b] of pairsOf(texts)) if (overlap(a.box, b.box, 3)) flaws.push(`${a.text} covers ${b.text}`);
    if (pairsOf(boxes).some(([a, b]) => overlap(a.box, b.box, 1))) flaws.push("boxes cover each other");
  }
  return flaws;
}
