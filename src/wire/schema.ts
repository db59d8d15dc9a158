import { MalformedError, Reader, Writer } from "./bytes.js";

/** How one message is laid out. Flexible versions have varint lengths and tagged fields. */
export interface Layout {
  readonly version: number;
  readonly flexible: boolean;
}

export interface Type<T> {
  /** The value of a field that is left out, or that a version lacks. */
  readonly absent: T;
  readonly firstVersion?: number;
  readonly lastVersion?: number;
  readonly tag?: number;
  read(reader: Reader, layout: Layout): T;
  write(writer: Writer, value: T, layout: Layout): void;
}

export type Value<S> = S extends Type<infer T> ? T : never;

/** A value to be written, in which any field may be left out. */
export type DeepPartial<T> = T extends Buffer
  ? T
  : T extends readonly (infer Item)[]
    ? readonly DeepPartial<Item>[]
    : T extends object
      ? { readonly [Name in keyof T]?: DeepPartial<T[Name]> }
      : T;

export const int8: Type<number> = { absent: 0, read: (r) => r.int8(), write: (w, value) => w.int8(value) };
export const int16: Type<number> = { absent: 0, read: (r) => r.int16(), write: (w, value) => w.int16(value) };
export const int32: Type<number> = { absent: 0, read: (r) => r.int32(), write: (w, value) => w.int32(value) };
export const int64: Type<number> = { absent: 0, read: (r) => r.int64(), write: (w, value) => w.int64(value) };
export const bool: Type<boolean> = {
  absent: false,
  read: (r) => r.int8() !== 0,
  write: (w, value) => w.int8(value ? 1 : 0),
};

/** Something that starts with its length, where a length of -1 means null. */
function sized<T>(
  classicLength: Type<number>,
  lengthOf: (value: T) => number,
  read: (reader: Reader, length: number, layout: Layout) => T,
  write: (writer: Writer, value: T, length: number, layout: Layout) => void,
): Type<T | null> {
  return {
    absent: null,
    read(reader, layout) {
      const length = layout.flexible ? reader.unsignedVarint() - 1 : classicLength.read(reader, layout);
      if (length < -1 || length > reader.remaining) throw new MalformedError(`a length of ${length} cannot be right`);
      return length === -1 ? null : read(reader, length, layout);
    },
    write(writer, value, layout) {
      const length = value === null ? -1 : lengthOf(value);
      if (layout.flexible) writer.unsignedVarint(length + 1);
      else classicLength.write(writer, length, layout);
      if (value !== null) write(writer, value, length, layout);
    },
  };
}

function required<T>(type: Type<T | null>, absent: T): Type<T> {
  return {
    absent,
    write: type.write,
    read(reader, layout) {
      const value = type.read(reader, layout);
      if (value === null) throw new MalformedError("a required field is null");
      return value;
    },
  };
}

const MAX_STRING_BYTES = 0x7fff;
/** A byte that is not UTF-8 is read as a character of this many bytes. */
const REPLACEMENT_BYTES = 3;

/** Refuses a string that could not be written back in every layout. */
function readText(reader: Reader, length: number): string {
  const text = reader.text(length);
  if (length * REPLACEMENT_BYTES > MAX_STRING_BYTES && Buffer.byteLength(text) > MAX_STRING_BYTES) {
    throw new MalformedError("a string is too long");
  }
  return text;
}

export const nullableString = sized<string>(
  int16,
  (value) => Buffer.byteLength(value),
  readText,
  (writer, value, length) => writer.text(value, length),
);
export const string = required(nullableString, "");

export const nullableBytes = sized<Buffer>(
  int32,
  (value) => value.length,
  (reader, length) => reader.bytes(length),
  (writer, value) => writer.bytes(value),
);

/** Bytes that a broker only passes on. They are held as base64, so that they fit in JSON. */
export const opaque: Type<string> = {
  absent: "",
  read: (reader, layout) => nullableBytes.read(reader, layout)?.toString("base64") ?? "",
  write: (writer, value, layout) => nullableBytes.write(writer, Buffer.from(value, "base64"), layout),
};

export function nullableArray<T>(item: Type<T>): Type<T[] | null> {
  return sized<T[]>(
    int32,
    (items) => items.length,
    (reader, length, layout) => {
      const items: T[] = [];
      for (let i = 0; i < length; i++) items.push(item.read(reader, layout));
      return items;
    },
    (writer, items, _, layout) => {
      for (const value of items) item.write(writer, value, layout);
    },
  );
}

export function array<T>(item: Type<T>): Type<T[]> {
  return required(nullableArray(item), []);
}

export function since<T>(firstVersion: number, type: Type<T>): Type<T> {
  return { ...type, firstVersion };
}

export function until<T>(lastVersion: number, type: Type<T>): Type<T> {
  return { ...type, lastVersion };
}

export function orElse<T>(absent: T, type: Type<T>): Type<T> {
  return { ...type, absent };
}

/** Tagged fields must be declared in the order of their tags. */
export function tagged<T>(tag: number, type: Type<T>): Type<T | undefined> {
  return { ...type, tag, absent: undefined };
}

export function struct<Fields extends Record<string, Type<unknown>>>(
  fields: Fields,
): Type<{ [Name in keyof Fields]: Value<Fields[Name]> }> {
  type Struct = { [Name in keyof Fields]: Value<Fields[Name]> };
  const plain = Object.entries(fields).filter(([, type]) => type.tag === undefined);
  const tags = Object.entries(fields).filter(([, type]) => type.tag !== undefined);
  const has = (type: Type<unknown>, { version }: Layout): boolean =>
    version >= (type.firstVersion ?? 0) && version <= (type.lastVersion ?? version);

  return {
    absent: {} as Struct,
    read(reader, layout) {
      const result: Record<string, unknown> = {};
      for (const [name, type] of plain) result[name] = has(type, layout) ? type.read(reader, layout) : type.absent;
      for (let left = layout.flexible ? reader.unsignedVarint() : 0; left > 0; left--) {
        const tag = reader.unsignedVarint();
        const bytes = reader.bytes(reader.unsignedVarint());
        const field = tags.find(([, type]) => type.tag === tag);
        if (field) result[field[0]] = field[1].read(new Reader(bytes), layout);
      }
      return result as Struct;
    },
    write(writer, value, layout) {
      for (const [name, type] of plain) {
        if (has(type, layout)) type.write(writer, value[name] === undefined ? type.absent : value[name], layout);
      }
      if (!layout.flexible) return;
      const present = tags.filter(([name, type]) => value[name] !== undefined && has(type, layout));
      writer.unsignedVarint(present.length);
      for (const [name, type] of present) {
        const field = new Writer();
        type.write(field, value[name], layout);
        writer.unsignedVarint(type.tag ?? 0);
        writer.unsignedVarint(field.finish().length);
        writer.bytes(field.finish());
      }
    },
  };
}
