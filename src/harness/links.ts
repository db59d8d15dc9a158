import type { Cut, Hosts } from "../hosts/hosts.js";

/** What is wrong with the network at the moment. A script may have several faults on, each with its own part in that. */
export class Links {
  private readonly cutsByFault = new Map<object, readonly Cut[]>();

  constructor(private readonly hosts: Hosts) {}

  /** None heals that fault's cuts. */
  setCuts(fault: object, cuts: readonly Cut[]): Promise<void> {
    this.cutsByFault.set(fault, cuts);
    if (cuts.length === 0) this.cutsByFault.delete(fault);
    return this.hosts.setCuts([...this.cutsByFault.values()].flat());
  }

  /** In either direction. */
  isCut([from, to]: Cut): boolean {
    return [...this.cutsByFault.values()].flat().some((cut) => cut.includes(from) && cut.includes(to));
  }
}
