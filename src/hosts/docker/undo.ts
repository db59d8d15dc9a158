import { rescueLog } from "../remote/transfer.js";
import type { Leftover } from "../workspace.js";
import { ContainerMachine } from "./container.js";
import { connect, removeRun } from "./engine.js";

export interface DockerLeftover extends Leftover {
  readonly kind: "docker";
  readonly socket: string;
  readonly token: string;
  /** `log` is where that node's log belongs on this machine. */
  readonly nodes: readonly { readonly container: string; readonly root: string; readonly log: string }[];
}

export async function undoDocker(noted: Leftover): Promise<string[]> {
  const { socket, token, nodes } = noted as DockerLeftover;
  const docker = await connect(socket);
  await Promise.all(
    nodes.map(({ container, root, log }) =>
      rescueLog(new ContainerMachine(container, docker.getContainer(container), "0"), root, log),
    ),
  );
  return removeRun(docker, token);
}
