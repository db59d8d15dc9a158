/** The operations below the chart, a page at a time. */

import { type Op, OUTCOME_NAMES, type TimelineData } from "../timeline/data.js";
import { extent, moment, number } from "../words.js";
import { byId, element } from "./dom.js";

const PAGE_ROWS = 100;

/** Rows that stand out. The list opens at the picked one, or else at the first of the marked. */
export interface Highlights {
  readonly picked?: Op;
  readonly markedLines?: readonly number[];
}

export class OperationList {
  private ops: readonly Op[] = [];
  private highlights: Highlights = {};
  private page = 0;
  private readonly turners = [...byId("pages").querySelectorAll("button")];

  constructor(
    private readonly data: TimelineData,
    private readonly onShow: (op: Op) => void,
  ) {
    for (const [index, button] of this.turners.entries()) {
      button.addEventListener("click", () => this.turnTo(this.page + (index === 0 ? -1 : 1)));
    }
  }

  show(ops: readonly Op[], highlights: Highlights): void {
    const isSame = ops.length === this.ops.length && ops.every((op, index) => op === this.ops[index]);
    const { picked, markedLines } = this.highlights;
    // The chart is drawn again for many reasons, and none of them should lose the reader's place.
    if (isSame && picked === highlights.picked && markedLines === highlights.markedLines) return;
    this.ops = ops;
    this.highlights = highlights;
    const places = [
      highlights.picked ? ops.indexOf(highlights.picked) : -1,
      ops.findIndex(({ line }) => highlights.markedLines?.includes(line)),
    ];
    this.turnTo(Math.floor((places.find((place) => place >= 0) ?? 0) / PAGE_ROWS));
  }

  private turnTo(page: number): void {
    this.page = page;
    const [first, count] = [page * PAGE_ROWS, this.ops.length];
    const rows = this.ops.slice(first, first + PAGE_ROWS).map((op) => this.rowOf(op));
    const head = element("tr", "", ...this.headings.map((heading) => element("th", "", heading)));
    const box = byId("operations");
    box.replaceChildren(
      ...(count > 0 ? [element("table", "stacks", element("thead", "", head), element("tbody", "", ...rows))] : []),
    );
    const shown = box.querySelector<HTMLElement>(".picked") ?? box.querySelector<HTMLElement>(".marked");
    box.scrollTop = Math.max(0, (shown?.offsetTop ?? 0) - box.clientHeight / 4);
    byId("pages").hidden = count <= PAGE_ROWS;
    byId("pages").children[1].textContent =
      `${number(first + 1)} to ${number(first + rows.length)} of ${number(count)}`;
    this.turners[0].disabled = page === 0;
    this.turners[1].disabled = first + PAGE_ROWS >= count;
  }

  private get headings(): string[] {
    return ["Began", "Took", this.data.actor.noun, "Outcome", "Operation", "Line"];
  }

  private rowOf(op: Op): HTMLElement {
    const { unit } = this.data;
    const show = element("button", "", moment(op.from, unit));
    show.title = "Show on the timeline";
    show.addEventListener("click", () => this.onShow(op));
    const text = element("code", "", op.text);
    const contents = [
      show,
      extent(op.to - op.from, unit),
      op.process,
      OUTCOME_NAMES[op.outcome],
      text,
      String(op.line),
    ];
    const cells = contents.map((content, column) => {
      const cell = element("td", content === text ? "long" : "tight", content);
      if (typeof content === "string") cell.dataset.label = this.headings[column];
      return cell;
    });
    const { picked, markedLines } = this.highlights;
    return element("tr", op === picked ? "picked" : markedLines?.includes(op.line) ? "marked" : "", ...cells);
  }
}
