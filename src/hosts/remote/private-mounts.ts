import { type Machine, run, type Script } from "./machine.js";

/**
 * A mount namespace for one node on a remote machine. `$1` is the node's root. A keeper process holds the namespace
 * for as long as its file in that root exists, so removing the root also ends the mounts and frees the loop device.
 */

/** Prints the user's ids and the machine's own namespace. sudo would drop the login's environment, so that is kept. */
const NOTE_LOGIN: Script = {
  purpose: "note the login's environment",
  code: `umask 077 && export -p >"$1/environment" && : >>"$1/keeper" || exit
echo
echo "$(id -u) $(id -g) $(readlink /proc/self/ns/mnt)"`,
};

const KEEP: Script = {
  purpose: "make a mount namespace",
  asRoot: true,
  code: `[ -s "$1/keeper" ] && exit
cd / || exit
setsid unshare --mount --propagation private sh -c '
  echo "$$ $(readlink /proc/self/ns/mnt)" >"$0/keeper"
  while [ -e "$0/keeper" ]; do sleep 0.5; done
' "$1" </dev/null >/dev/null 2>&1 &
for try in $(seq 500); do [ -s "$1/keeper" ] && exit; sleep 0.02; done
echo "unshare --mount does not work"
exit 1`,
};

const ENTER = `read -r pid namespace <"$0/keeper" && [ "$(readlink "/proc/$pid/ns/mnt")" = "$namespace" ] ||
  { echo "the node's mount namespace is gone" >&2; exit 1; }
exec nsenter --target "$pid" --mount -- "$@"`;

const AS_AT_LOGIN = '. "$0/environment" && exec "$@"';

export interface PrivateMounts {
  /** The same machine, on which everything runs inside the namespace, and still as the user unless it asks for root. */
  readonly machine: Machine;
  readonly outerNamespace: string;
}

export async function privateMounts(outer: Machine, root: string): Promise<PrivateMounts> {
  // A login script may have printed something first.
  const lastLine = (await run(outer, NOTE_LOGIN, [root])).trim().split("\n").pop() as string;
  const [user, group, outerNamespace] = lastLine.split(" ");
  await run(outer, KEEP, [root]);
  const asUser = [
    ...["setpriv", "--reuid", user, "--regid", group, "--init-groups"],
    ...["env", "-i", "/bin/sh", "-c", AS_AT_LOGIN, root],
  ];
  const machine: Machine = {
    name: outer.name,
    open: (argv, asRoot) => outer.open(["sh", "-c", ENTER, root, ...(asRoot ? [] : asUser), ...argv], true),
    close: () => outer.close(),
  };
  return { machine, outerNamespace };
}
