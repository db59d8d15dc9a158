import { createReadStream, readdirSync, readFileSync, statSync } from "node:fs";

/** Go's linker puts this in every program, stripped or not. */
export const GO_MARK = "Go buildinf:";

/** By executable, since reading one can take longer than a clock's reading may. */
const goPrograms = new Map<string, Promise<boolean>>();

/**
 * Whether libfaketime moves the clock of every process of a node: those of its session, and those that have left it
 * with its offset file. A static program never loads the library, and a Go program loads it but asks the kernel.
 */
export async function faketimeReaches(session: number, offsetFile: string): Promise<boolean> {
  const members = readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && belongs(pid, session, offsetFile));
  const live = members.map((pid) => ({ pid, maps: read(pid, "maps") })).filter(({ maps }) => maps !== "");
  if (live.length === 0 || !live.every(({ maps }) => maps.includes("libfaketime"))) return false;
  return !(await Promise.all(live.map(({ pid }) => isGo(`/proc/${pid}/exe`).catch(() => false)))).includes(true);
}

function belongs(pid: string, session: number, offsetFile: string): boolean {
  const stat = read(pid, "stat");
  // The name before the fields may itself hold spaces and brackets.
  const [, , , ownSession] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return Number(ownSession) === session || read(pid, "environ").includes(`FAKETIME_TIMESTAMP_FILE=${offsetFile}\0`);
}

/** Empty once the process has ended. */
function read(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

async function isGo(executable: string): Promise<boolean> {
  const { dev, ino, mtimeMs } = statSync(executable);
  const key = `${dev} ${ino} ${mtimeMs}`;
  const answer = goPrograms.get(key) ?? hasMark(executable);
  goPrograms.set(key, answer);
  answer.catch(() => goPrograms.delete(key));
  return answer;
}

async function hasMark(path: string): Promise<boolean> {
  let tail = Buffer.alloc(0);
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) {
    const bytes = Buffer.concat([tail, chunk]);
    if (bytes.includes(GO_MARK)) return true;
    tail = bytes.subarray(-GO_MARK.length);
  }
  return false;
}
