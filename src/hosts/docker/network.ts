import type Docker from "dockerode";
import { UserError } from "../../env/errors.js";
import { ask, unless } from "./engine.js";

const TRIES = 5;

/**
 * Makes a network, and returns addresses in it for the nodes. Docker fixes addresses only in a subnet that was
 * asked for, and only Docker knows which is free, so the network is made twice.
 */
export async function createNetwork(docker: Docker, Name: string, Labels: Record<string, string>, count: number) {
  for (let tried = 1; ; tried++) {
    const scout = await ask("make a network", docker.createNetwork({ Name, Labels }));
    const { IPAM } = await ask("inspect a network", scout.inspect());
    await ask("remove a network", scout.remove());
    const Subnet = IPAM?.Config?.find((range) => range.Subnet?.includes("."))?.Subnet ?? "";
    const addresses = addressesIn(Subnet, count);
    // Another run may take the subnet in between.
    const again = docker.createNetwork({ Name, Labels, IPAM: { Driver: "default", Config: [{ Subnet }] } });
    if (await ask("make a network", tried < TRIES ? unless([400, 403, 500], again) : again)) return addresses;
  }
}

/** The first two are the network's own and its gateway's. */
function addressesIn(subnet: string, count: number): string[] {
  const [first, bits] = subnet.split("/");
  if (!(count + 3 <= 2 ** (32 - Number(bits))))
    throw new UserError(`Docker's subnet "${subnet}" has no room for ${count} nodes`);
  const base = Buffer.from(first.split(".").map(Number)).readUInt32BE();
  return Array.from({ length: count }, (_, i) =>
    [24, 16, 8, 0].map((shift) => ((base + 2 + i) >>> shift) & 255).join("."),
  );
}
