declare module "d3-node" {
  export class D3Node {
    readonly d3: import("./d3.js").D3;
    createSVG(width: number, height: number): import("./d3.js").Selection;
  }
}
