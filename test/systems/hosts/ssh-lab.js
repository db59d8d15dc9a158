import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newLabFolder, startLab } from "./lab.js";

export const MACHINES = [1, 2, 3, 4].map((n) => `10.78.0.${n}`);
export const PASSPHRASE = "open sesame";

/** Four sshds, each in a network of its own. `tester` may use sudo and `guest` may not; both exist only in the lab. */
export async function startSshLab() {
  const folder = newLabFolder();
  const path = (name) => join(folder, name);
  const newKey = (name, type, passphrase = "") => {
    execFileSync("ssh-keygen", ["-q", "-t", type, "-N", passphrase, "-C", "", "-f", path(name)]);
    return readFileSync(path(`${name}.pub`), "utf8");
  };
  writeFileSync(path("known"), `10.78.0.*,127.0.0.1 ${newKey("host-ed25519", "ed25519")}`);
  newKey("host-ecdsa", "ecdsa");
  newKey("stranger", "ed25519");
  writeFileSync(path("authorized"), newKey("key", "ed25519") + newKey("locked", "ed25519", PASSPHRASE));

  const users = Object.entries({ root: 0, sshd: 61000, tester: 61001, guest: 61002 });
  writeFileSync(path("passwd"), users.map(([name, id]) => `${name}:x:${id}:${id}::/var/tmp:/bin/sh\n`).join(""));
  writeFileSync(path("shadow"), users.map(([name]) => `${name}:*:19000:0:99999:7:::\n`).join(""));
  writeFileSync(path("sudoers"), "Defaults !fqdn, !syslog, !pam_session\ntester ALL=(root) NOPASSWD: ALL\n", {
    mode: 0o440,
  });
  // The Node that runs the tests may be in a home folder, which those users cannot enter.
  mkdirSync(path("bin"));
  copyFileSync(process.execPath, path("bin/node"));

  const lab = await startLab("ssh", folder);
  return {
    ...lab,
    path,
    options: {
      hosts: "ssh",
      sshHosts: MACHINES.map((address) => `tester@${address}`),
      sshKey: path("key"),
      sshKnownHosts: path("known"),
    },
    /** Every file, process and rule that a run has on the machines. */
    leftovers: () =>
      lab
        .inside(
          `ls /var/tmp /dev/shm | grep -v : ; ps -o stat=,args= -u tester,guest | grep -v '^Z'
          for n in 1 2 3 4; do ip netns exec m$n iptables -S | grep WEIRTEST; tc -netns m$n qdisc show | grep htb; done; true`,
        )
        .split("\n")
        .filter(Boolean),
  };
}
