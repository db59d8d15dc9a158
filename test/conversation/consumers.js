const REBALANCE_IN_PROGRESS = 27;
const UNSTABLE_OFFSET_COMMIT = 88;
const LONG_MS = 60_000;

function groupCalls(t) {
  const groupId = t.name;
  const claim = ({ generationId, memberId }) => ({ groupId, generationId, memberId });
  const join = (fields, session) => {
    const protocols = [{ name: "range", metadata: "" }];
    const request = {
      groupId,
      sessionTimeoutMs: LONG_MS,
      rebalanceTimeoutMs: LONG_MS,
      protocolType: "chat",
      protocols,
    };
    return t.call("JoinGroup", 5, { ...request, ...fields }, session);
  };
  return {
    join,
    /** A new member is first told its id, and must ask again. */
    enter: async (fields, session) => join({ ...fields, memberId: (await join(fields, session)).memberId }, session),
    sync: (member, assignments = []) => t.call("SyncGroup", 3, { ...claim(member), assignments }),
    beat: (member) => t.call("Heartbeat", 3, claim(member)),
    leave: ({ memberId }) => t.call("LeaveGroup", 1, { groupId, memberId }),
    commit: (member, offset) => t.call("OffsetCommit", 5, { ...claim(member), topics: t.at({ index: 0, offset }) }),
    offer: (producer, member, offset, version = 3) =>
      t.call("TxnOffsetCommit", version, { ...producer, ...claim(member), topics: t.at({ index: 0, offset }) }),
  };
}

const OUTSIDER = { generationId: -1, memberId: "" };

/** Scenes about groups and their offsets. */
export const CONSUMER_SCENES = {
  async rebalances(t) {
    const { join, enter, sync, beat, leave, commit } = groupCalls(t);
    const noteJoin = (step, answer) => {
      const seen = { ...answer, leads: answer.leaderId === answer.memberId, told: answer.members.length };
      return t.note(step, seen, "generationId", "protocolName", "leads", "told");
    };
    t.note("join with too short a session", await join({ sessionTimeoutMs: 1 }));
    t.note("join with a made-up id", await join({ memberId: "made-up" }));
    const { memberId } = t.note("join without an id", await join({}));
    const alone = noteJoin("A joins", await join({ memberId }));
    t.note("A commits before it syncs", await commit(alone, 1));
    t.note("A syncs", await sync(alone, [{ memberId, assignment: "AAAA" }]), "assignment");
    t.note("A beats", await beat(alone));
    t.note("A beats in a wrong generation", await beat({ ...alone, generationId: 7 }));
    t.note("a stranger beats", await beat({ ...alone, memberId: "stranger" }));
    t.note("A commits", await commit(alone, 2));
    t.note("an outsider commits", await commit(OUTSIDER, 3));
    t.note("join with another protocol", await join({ protocols: [{ name: "other", metadata: "" }] }));

    const joining = enter({}, await t.connect());
    await t.until(async () => (await beat(alone)).errorCode === REBALANCE_IN_PROGRESS);
    t.note("A commits while B waits", await commit(alone, 4));
    t.note("A syncs while B waits", await sync(alone));
    const a = noteJoin("A joins again", await join({ memberId }));
    const b = noteJoin("B has joined", await joining);
    t.note("B beats before the assignment", await beat(b));
    await sync(a, [{ memberId: b.memberId, assignment: "BBBB" }]);
    t.note("B syncs", await sync(b), "assignment");
    t.note("A commits in its old generation", await commit(alone, 5));
    t.note("B leaves", await leave(b));
    t.note("B leaves again", await leave(b));
    t.note("A beats after that", await beat(a));
    t.note("A leaves", await leave(a));
    t.note("the offset", await t.committed(), "offset");
    t.note("an outsider commits to the empty group", await commit(OUTSIDER, 6));
    t.note("the offset now", await t.committed(), "offset");
  },

  async "session-time-out"(t) {
    const { enter, sync, beat, commit } = groupCalls(t);
    const silent = await enter({ sessionTimeoutMs: 3000 });
    await sync(silent);
    const next = await enter({});
    t.note(
      "a join waits until a silent member is dropped",
      { told: next.members.length, ...next },
      "generationId",
      "told",
    );
    t.note("the dropped member beats", await beat(silent));
    t.note("the dropped member commits", await commit(silent, 1));
  },

  async "transactional-offsets"(t) {
    const { enter, sync, offer } = groupCalls(t);
    const producer = await t.init();
    const addOffsets = () => t.call("AddOffsetsToTxn", 1, { ...producer, groupId: t.name });
    const settled = async () => {
      await t.until(async () => (await t.committed(true)).errorCode !== UNSTABLE_OFFSET_COMMIT);
      return t.committed(true);
    };
    t.note("no offset yet", await t.committed(), "offset");
    for (const version of [1, 3, 4]) {
      t.note(`offer before adding the group, version ${version}`, await offer(producer, OUTSIDER, 1, version));
    }
    t.note("add the group", await addOffsets());
    t.note("offer", await offer(producer, OUTSIDER, 2));
    t.note("the offset while open", await t.committed(), "offset");
    t.note("the stable offset while open", await t.committed(true), "offset");
    await t.end(producer, true);
    t.note("after the commit", await settled(), "offset");

    const member = await enter({});
    await sync(member);
    await addOffsets();
    t.note("offer in a wrong generation", await offer(producer, { ...member, generationId: 7 }, 3));
    t.note("offer as a stranger", await offer(producer, { ...member, memberId: "stranger" }, 4));
    t.note("offer as an old client", await offer(producer, OUTSIDER, 5, 1));
    t.note("offer as a member", await offer(producer, member, 6));
    await t.end(producer, false);
    t.note("after the abort", await settled(), "offset");

    const fresh = await t.init();
    t.note("offer when fenced", await offer(producer, member, 7));
    t.note("offer without adding the group, version 5", await offer(fresh, member, 8, 5));
    await t.end(fresh, true, 5);
    t.note("after that commit", await settled(), "offset");
  },
};
