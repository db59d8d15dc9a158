import { expect, test } from "vitest";
import { refusal } from "../../hosts/support.js";
import { needTools, skipUnless } from "../../support/tools.js";

test("where namespaces are forbidden, the refusal names Ubuntu's setting", async (context) => {
  needTools(context, "unshare", "ip", "setpriv");
  skipUnless(context, process.getuid() === 0, "dropping a capability for good needs root");
  const powerless = ["setpriv", "--bounding-set=-sys_admin", "--inh-caps=-all"];
  expect(await refusal({ hosts: "netns", nemesis: "none" }, powerless)).toMatch(
    /not permitted.*kernel\.apparmor_restrict_unprivileged_userns=0/,
  );
});
