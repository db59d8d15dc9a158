/** The ways to move about the timeline: buttons, keys, the wheel and the pointer. */

import { type Op, OUTCOME_NAMES } from "../timeline/data.js";
import { extent, number } from "../words.js";
import type { Chart } from "./chart.js";
import { element } from "./dom.js";

const DRAG_PIXELS = 5;
const KEYS: Readonly<Record<string, string>> = {
  "+": "in",
  "=": "in",
  "-": "out",
  ArrowLeft: "earlier",
  ArrowRight: "later",
  "0": "all",
};

export function listenToButtonsAndKeys(chart: Chart, controls: HTMLElement): void {
  const actions: Readonly<Record<string, () => void>> = {
    in: () => chart.zoom(0.5),
    out: () => chart.zoom(2),
    earlier: () => chart.move(-0.25),
    later: () => chart.move(0.25),
    all: () => chart.show(chart.data),
  };
  for (const button of controls.querySelectorAll("button")) {
    button.addEventListener("click", actions[button.dataset.action ?? ""]);
  }
  chart.host.tabIndex = 0;
  chart.host.addEventListener("keydown", (event) => {
    if (!(event.key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[KEYS[event.key]]();
  });
}

export function listenToPointer(chart: Chart, onPick: (op: Op) => void): void {
  const { host } = chart;
  const band = element("div", "band");
  const tip = element("div", "tip");
  band.hidden = tip.hidden = true;
  host.append(band);
  document.body.append(tip);
  let pressedX: number | undefined;
  const isDragging = ({ clientX }: PointerEvent) =>
    pressedX !== undefined && Math.abs(clientX - pressedX) > DRAG_PIXELS;
  function release(): void {
    pressedX = undefined;
    band.hidden = tip.hidden = true;
  }

  host.addEventListener("pointerdown", (event) => {
    if (event.button === 0) pressedX = event.clientX;
  });
  host.addEventListener("pointermove", (event) => {
    band.hidden = !isDragging(event);
    if (pressedX !== undefined && isDragging(event)) {
      host.setPointerCapture(event.pointerId);
      band.style.left = `${Math.min(pressedX, event.clientX) - host.getBoundingClientRect().left}px`;
      band.style.width = `${Math.abs(event.clientX - pressedX)}px`;
    }
    const op = band.hidden ? chart.opAt(event.clientX, event.clientY) : undefined;
    tip.hidden = op === undefined;
    if (op === undefined) return;
    const title = `${chart.data.actor.noun} ${op.process}, line ${number(op.line)}: ${OUTCOME_NAMES[op.outcome]} after ${extent(op.to - op.from, chart.data.unit)}`;
    tip.replaceChildren(element("b", "", title), element("code", "", op.text));
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${event.clientY + 16}px`;
  });
  host.addEventListener("pointerup", (event) => {
    if (pressedX === undefined) return;
    const [from, to] = [pressedX, event.clientX].map((x) => chart.timeAt(x)).sort((a, b) => a - b);
    const op = chart.opAt(event.clientX, event.clientY);
    if (isDragging(event)) chart.show({ from, to });
    else if (op) onPick(op);
    release();
  });
  host.addEventListener("pointerleave", release);
  host.addEventListener("pointercancel", release);
  // A plain scroll still moves the page. A pinch on a trackpad arrives as a scroll with Ctrl held.
  const onWheel = (event: WheelEvent) => {
    if (event.ctrlKey || event.metaKey)
      chart.zoom(2 ** Math.max(-1, Math.min(1, event.deltaY / 100)), chart.timeAt(event.clientX));
    else if (chart.isZoomed && Math.abs(event.deltaX) > Math.abs(event.deltaY))
      chart.move(event.deltaX / chart.layout.width);
    else return;
    event.preventDefault();
  };
  host.addEventListener("wheel", onWheel, { passive: false });
}
