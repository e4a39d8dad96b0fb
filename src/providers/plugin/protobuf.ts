/**
 * Messages described by their field numbers, with TypeScript types to go with them. protobufjs's reflection would do
 * the same, but it compiles code for each message at every start.
 */
import protobuf, { type Reader, type Writer } from "protobufjs/minimal.js";

const VARINT = 0;
const DELIMITED = 2;

export interface Field<In, Out = In> {
  /** The field's number and wire type. */
  readonly tag: number;
  readonly zero: Out;
  write(writer: Writer, value: In): void;
  /** `earlier` is what the field held until now. */
  read(reader: Reader, earlier: Out): Out;
}

export interface Message<In, Out> {
  write(writer: Writer, fields: In): Writer;
  encode(fields: In): Uint8Array;
  decode(bytes: Uint8Array): Out;
}

export type Decoded<M> = M extends Message<never, infer Out> ? Out : never;

type Fields = Readonly<Record<string, Field<unknown>>>;
type MessageOf<F extends Fields> = Message<
  { [Name in keyof F]?: Parameters<F[Name]["write"]>[1] },
  { readonly [Name in keyof F]: F[Name]["zero"] }
>;

function scalar<T>(
  wireType: number,
  zero: T,
  read: Field<T>["read"],
  write: Field<T>["write"],
): (id: number) => Field<T> {
  return (id) => {
    const tag = (id << 3) | wireType;
    return { tag, zero, read, write: (writer, value) => write(writer.uint32(tag), value) };
  };
}

export const text = scalar<string>(
  DELIMITED,
  "",
  (from) => from.string(),
  (to, value) => to.string(value),
);
export const flag = scalar<boolean>(
  VARINT,
  false,
  (from) => from.bool(),
  (to, value) => to.bool(value),
);
export const bytes = scalar<Uint8Array>(
  DELIMITED,
  new Uint8Array(),
  (from) => from.bytes(),
  (to, value) => to.bytes(value),
);
/** Any varint of the protocol: none is negative or needs more than 32 bits. */
export const count = scalar<number>(
  VARINT,
  0,
  (from) => from.uint32(),
  (to, value) => to.uint32(value),
);

export function one<In, Out>(id: number, inner: Message<In, Out>): Field<In, Out | null> {
  const tag = (id << 3) | DELIMITED;
  return {
    tag,
    zero: null,
    write: (writer, value) => inner.write(writer.uint32(tag).fork(), value).ldelim(),
    read: (reader) => inner.decode(reader.bytes()),
  };
}

export function many<In, Out>(id: number, inner: Message<In, Out>): Field<readonly In[], readonly Out[]> {
  const { tag, write } = one(id, inner);
  return {
    tag,
    zero: [],
    write: (writer, values) => values.forEach((value) => write(writer, value)),
    read(reader, earlier) {
      const items = earlier.length ? (earlier as Out[]) : [];
      items.push(inner.decode(reader.bytes()));
      return items;
    },
  };
}

/** An absent field reads as its zero value; `Object.hasOwn` tells it from one that was sent. */
export function message<F extends Fields>(fields: F): MessageOf<F> {
  const named = Object.entries(fields).map(([name, field]) => ({ name, field }));
  const byTag = new Map(named.map((entry) => [entry.field.tag, entry]));
  const zeros = Object.fromEntries(named.map(({ name, field }) => [name, field.zero]));
  function write(writer: Writer, values: Readonly<Record<string, unknown>>): Writer {
    named.forEach(({ name, field }) => values[name] !== undefined && field.write(writer, values[name]));
    return writer;
  }
  return {
    write,
    encode: (values) => write(protobuf.Writer.create(), values).finish(),
    decode(encoded) {
      const decoded = Object.create(zeros);
      for (const reader = protobuf.Reader.create(encoded); reader.pos < reader.len;) {
        const tag = reader.uint32();
        const entry = byTag.get(tag);
        if (entry) decoded[entry.name] = entry.field.read(reader, decoded[entry.name]);
        else reader.skipType(tag & 7);
      }
      return decoded;
    },
  };
}
