declare module "d3" {
  export const scaleLinear: import("../charts/d3.js").D3["scaleLinear"];
  export const axisTop: import("../charts/d3.js").D3["axisTop"];
  export function select(element: Element): import("../charts/d3.js").Selection;
}
