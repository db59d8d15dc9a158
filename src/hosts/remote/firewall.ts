import type { Script } from "./machine.js";

/** Rules live in the chain `$1`, which belongs to one run. No other chain is flushed. */

export const PATH = 'PATH="$PATH:/usr/sbin:/sbin"';

/** The other arguments are the rules. */
export const SET_RULES: Script = {
  purpose: "set the firewall",
  asRoot: true,
  code: `${PATH}
chain=$1; shift
{
  echo "*filter"
  echo ":$chain - [0:0]"
  for rule; do echo "-A $chain $rule"; done
  iptables -w -C INPUT -j "$chain" 2>/dev/null || echo "-I INPUT -j $chain"
  echo COMMIT
} | iptables-restore -w --noflush`,
};

/** Each rule, with how many packets it has met. */
export const READ_RULES: Script = {
  purpose: "read the firewall's counts",
  asRoot: true,
  code: `${PATH}; iptables -w -v -S "$1"`,
};

export const REMOVE_CHAIN: Script = {
  purpose: "remove our firewall rules",
  asRoot: true,
  code: `${PATH}
rules=$(iptables -w -S) || exit
case $rules in *"-N $1"*) ;; *) exit 0 ;; esac
while iptables -w -D INPUT -j "$1" 2>/dev/null; do :; done
iptables -w -F "$1" && iptables -w -X "$1" && echo removed`,
};
