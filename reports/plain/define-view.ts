import { FUNCTION, listOf, objectOf, optional, TEXT } from "../../checkers/plain/shape.js";
import type { Example, Result } from "../../checkers/result.js";
import type { View } from "../view.js";

/** Every string is shown as text, and never read as markup. */
export interface ViewDefinition {
  /** For the terminal, after the anomalies. */
  lines?(result: Result): readonly string[];
  /** For the report, before the timeline. */
  sections?(result: Result): readonly ViewSection[];
  /** For an example of one of the checker's own anomalies. */
  picture?(anomaly: string, example: Example): ViewPicture | undefined;
}

export interface ViewSection {
  readonly title: string;
  /** Paragraphs and tables. */
  readonly content: readonly (string | ViewTable)[];
}

export interface ViewTable {
  readonly headings: readonly string[];
  /** Each has a cell for each heading. */
  readonly rows: readonly (readonly (string | number)[])[];
}

/** A row of boxes, with an arrow from each to the next. */
export interface ViewPicture {
  readonly stages: readonly {
    /** Above the box. */
    readonly title: string;
    /** In it, cut to 120 characters, as the `detail` below it is. */
    readonly text: string;
    readonly detail?: string;
    /** The default is "plain". What is "missing" should be there and is not. */
    readonly state?: "plain" | "right" | "wrong" | "missing";
  }[];
  readonly caption?: string;
}

const DEFINITION = objectOf({ lines: optional(FUNCTION), sections: optional(FUNCTION), picture: optional(FUNCTION) });

/** Makes a view, which adds to the terminal's summary and the report, from plain text and tables. */
export function defineView(definition: ViewDefinition): View {
  DEFINITION(definition, "view");
  return {
    kind: "view",
    paragraphs(result) {
      const lines = definition.lines ? definition.lines(result) : [];
      listOf(TEXT)(lines, "lines()");
      return [lines];
    },
    page: async () => (await import("./page.js")).plainPage(definition),
  };
}
