import type { Cut, Hosts, Impairment } from "../hosts/hosts.js";

/** What is wrong with the network at the moment. A script may have several faults on, each with its own part in that. */
export class Links {
  private readonly cuts = new Map<object, readonly Cut[]>();
  private readonly impairments = new Map<object, readonly Impairment[]>();

  constructor(private readonly hosts: Hosts) {}

  /** None heals that fault's cuts. */
  setCuts(fault: object, cuts: readonly Cut[]): Promise<void> {
    return this.hosts.setCuts(withPart(this.cuts, fault, cuts));
  }

  setImpairments(fault: object, impairments: readonly Impairment[]): Promise<void> {
    return this.hosts.setImpairments(withPart(this.impairments, fault, impairments));
  }

  /** In either direction. */
  isCut([from, to]: Cut): boolean {
    return [...this.cuts.values()].flat().some((cut) => cut.includes(from) && cut.includes(to));
  }
}

function withPart<T>(parts: Map<object, readonly T[]>, fault: object, part: readonly T[]): T[] {
  if (part.length > 0) parts.set(fault, part);
  else parts.delete(fault);
  return [...parts.values()].flat();
}
