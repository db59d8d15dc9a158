/** A seeded stream of numbers (sfc32). */
export class Random {
  private readonly name: string;
  private a: number;
  private b: number;
  private c: number;
  private counter = 1;

  constructor(seed: number | string) {
    this.name = String(seed);
    this.a = hash(this.name, 0x811c9dc5);
    this.b = hash(this.name, 0x9e3779b9);
    this.c = hash(this.name, 0x85ebca6b);
    for (let i = 0; i < 12; i++) this.next();
  }

  /** A stream that depends on the seed and the name alone, never on what has been drawn so far. */
  fork(name: string | number): Random {
    return new Random(`${this.name}/${name}`);
  }

  /** Uniform in [0, 1). */
  next(): number {
    const result = (this.a + this.b + this.counter++) | 0;
    this.a = this.b ^ (this.b >>> 9);
    this.b = (this.c + (this.c << 3)) | 0;
    this.c = (((this.c << 21) | (this.c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  }

  below(bound: number): number {
    return Math.floor(this.next() * bound);
  }

  /** A whole number; both ends are included. */
  between(low: number, high: number): number {
    return low + this.below(high - low + 1);
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  exponential(mean: number): number {
    return -Math.log(1 - this.next()) * mean;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const result = [...items];
    for (let i = result.length - 1; i > 0; i--) {
      const j = this.below(i + 1);
      [result[i], result[j]] = [result[j], result[i]];
    }
    return result;
  }

  /** A subset that is not empty. */
  some<T>(items: readonly T[]): T[] {
    return this.shuffled(items).slice(0, this.between(1, items.length));
  }

  /** Ten letters and digits, for names that must not collide. */
  token(): string {
    return Array.from({ length: 10 }, () => this.below(36).toString(36)).join("");
  }
}

function hash(text: string, basis: number): number {
  let h = basis;
  for (let i = 0; i < text.length; i++) {
    h = Math.imul(h ^ text.charCodeAt(i), 0x5bd1e995);
    h ^= h >>> 15;
  }
  return h | 0;
}
