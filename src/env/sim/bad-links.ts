import type { Random } from "../random.js";

/** One direction between two machines. It loses packets, or carries only so much, or both. */
export interface BadLink {
  readonly from: string;
  readonly to: string;
  readonly percent?: number;
  readonly kbit?: number;
}

const PAYLOAD_BYTES = 1448;
const HEADER_BYTES = 66;
/** Linux's shortest wait before it sends a packet again. It doubles with each loss in a row. */
const RESEND_MS = 200;
const MAX_RESENDS = 10;

/** What such links do to TCP: every byte still arrives, in order, and late. */
export class BadLinks {
  private states = new Map<BadLink, { hindered: number; freeAtMs: number }>();

  set(links: readonly BadLink[]): void {
    this.states = new Map(links.map((link) => [link, this.states.get(link) ?? { hindered: 0, freeAtMs: 0 }]));
  }

  /** How many packets it has lost, or made to wait behind others. */
  hindered(link: BadLink): number {
    return this.states.get(link)?.hindered ?? 0;
  }

  /** How much later than usual so many bytes arrive. It draws nothing on a sound link. */
  lateMs(from: string, to: string, byteCount: number, nowMs: number, random: Random): number {
    const packetCount = Math.max(1, Math.ceil(byteCount / PAYLOAD_BYTES));
    let lateMs = 0;
    for (const [link, state] of this.states) {
      if (link.from !== from || link.to !== to) continue;
      if (link.kbit !== undefined) {
        state.hindered += state.freeAtMs > nowMs ? packetCount : packetCount - 1;
        state.freeAtMs = Math.max(state.freeAtMs, nowMs) + (8 * (byteCount + packetCount * HEADER_BYTES)) / link.kbit;
        lateMs = Math.max(lateMs, state.freeAtMs - nowMs);
      }
      for (let packet = 0; packet < packetCount && link.percent !== undefined; packet++) {
        let losses = 0;
        while (losses < MAX_RESENDS && random.chance(link.percent / 100)) losses++;
        state.hindered += losses;
        lateMs = Math.max(lateMs, RESEND_MS * (2 ** losses - 1));
      }
    }
    return lateMs;
  }
}
