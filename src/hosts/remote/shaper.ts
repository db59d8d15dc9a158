import { PATH } from "./firewall.js";
import type { Script } from "./machine.js";

/**
 * Limits live in a queueing discipline with the handle `$1`, which belongs to one run. It is added and never put in
 * another's place, and removing it brings the kernel's default back. What goes to any other address passes it by.
 */

const FUNCTIONS = `${PATH}
devices() { tc qdisc show | sed -n "s/^qdisc htb $handle: dev \\([^ ]*\\) root.*/\\1/p"; }
device_to() { ip -o route get "$1" | sed -n 's/.* dev \\([^ ]*\\).*/\\1/p'; }`;

/** The other arguments come in threes: a class's number, the address that it is for, and kbit/s. None heals. */
export const SET_LIMITS: Script = {
  purpose: "set the rate of a link",
  asRoot: true,
  code: `${FUNCTIONS}
handle=$1; shift
for device in $(devices); do tc qdisc del dev "$device" root && echo removed || exit; done
while [ $# -gt 0 ]; do
  device=$(device_to "$2")
  case " $(echo $(devices)) " in *" $device "*) ;; *) tc qdisc add dev "$device" root handle "$handle:" htb || exit ;; esac
  tc class add dev "$device" parent "$handle:" classid "$handle:$1" htb rate "$3kbit" burst 1600 cburst 1600 quantum 1500 &&
    tc filter add dev "$device" parent "$handle:" protocol ip prio 1 u32 match ip dst "$2/32" flowid "$handle:$1" || exit
  shift 3
done`,
};

export const READ_LIMITS: Script = {
  purpose: "read the counts of a link",
  asRoot: true,
  code: `${FUNCTIONS}
handle=$1
for device in $(devices); do tc -s class show dev "$device" || exit; done`,
};

/** The arguments are the other nodes' addresses. It changes nothing. */
export const TRY_SHAPER: Script = {
  purpose: "narrow a link, as root or by sudo with no password,",
  asRoot: true,
  code: `${FUNCTIONS}
for address; do
  device=$(device_to "$address")
  root=$(tc qdisc show dev "$device" root) || exit
  case $root in "" | "qdisc "*" 0: "*) ;; *) echo "$device has traffic control of its own ($root)" >&2; exit 1 ;; esac
done`,
};
