/**
 * The msgpack format, one token at a time. Values are read and written straight from their types: a general
 * library would build every object twice, refuse the key `__proto__` and blur integers with floats.
 */

const NIL = 0xc0;
const SHORT_TEXT = 48;

export class WireWriter {
  private buffer = Buffer.allocUnsafe(1024);
  private length = 0;

  bytes(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  private reserve(count: number): void {
    if (this.length + count > this.buffer.length) {
      this.buffer = Buffer.concat([this.bytes()], (this.length + count) * 2);
    }
  }

  /** A tag, and an unsigned number of `width` bytes after it. */
  private tag(tag: number, width = 0, number = 0): void {
    this.reserve(9);
    this.buffer[this.length++] = tag;
    if (width > 0) this.length = this.buffer.writeUIntBE(number, this.length, width);
  }

  /** Every family has a form with a 16-bit size, and the one with 32 bits has the next tag. */
  private size(tag16: number, size: number): void {
    if (size < 0x10000) this.tag(tag16, 2, size);
    else this.tag(tag16 + 1, 4, size);
  }

  /** Some have a form with 8 bits too. Providers use it, and an answer that is the same bytes need not be decoded. */
  private shortSize(tag16: number, size: number): void {
    if (size < 0x100) this.tag(tag16 - 1, 1, size);
    else this.size(tag16, size);
  }

  private raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  nil(): void {
    this.tag(NIL);
  }

  bool(value: boolean): void {
    this.tag(value ? 0xc3 : 0xc2);
  }

  integer(value: number | bigint): void {
    if (value >= -32 && value < 0x80) return this.tag(Number(value) & 0xff);
    if (value >= 0 && value < 2 ** 32) return this.shortSize(0xcd, Number(value));
    this.tag(0xd3);
    this.length = this.buffer.writeBigInt64BE(BigInt(value), this.length);
  }

  float(value: number): void {
    this.tag(0xcb);
    this.length = this.buffer.writeDoubleBE(value, this.length);
  }

  string(text: string): void {
    if (text.length < 32 && this.shortAscii(text)) return;
    const size = Buffer.byteLength(text);
    if (size < 32) this.tag(0xa0 | size);
    else this.shortSize(0xda, size);
    this.reserve(size);
    this.length += this.buffer.write(text, this.length);
  }

  /** Most strings are short names, for which a loop beats the call into native code. */
  private shortAscii(text: string): boolean {
    this.reserve(32);
    const { buffer } = this;
    let end = this.length;
    buffer[end++] = 0xa0 | text.length;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code >= 0x80) return false;
      buffer[end++] = code;
    }
    this.length = end;
    return true;
  }

  binary(bytes: Uint8Array): void {
    this.shortSize(0xc5, bytes.length);
    this.raw(bytes);
  }

  array(size: number): void {
    if (size < 16) this.tag(0x90 | size);
    else this.size(0xdc, size);
  }

  map(size: number): void {
    if (size < 16) this.tag(0x80 | size);
    else this.size(0xde, size);
  }

  extension(code: number, body: Uint8Array): void {
    if (body.length === 1) this.tag(0xd4);
    else this.size(0xc8, body.length);
    this.tag(code);
    this.raw(body);
  }
}

export type Token = "nil" | "bool" | "integer" | "float" | "string" | "array" | "map" | "extension";

/** From tag 0xc4 on: the token, and the width of the size or number that follows the tag. Binary counts as string. */
// prettier-ignore
const LONG_FORMS: readonly (readonly [Token, number])[] = [
  ["string", 1], ["string", 2], ["string", 4], ["extension", 1], ["extension", 2], ["extension", 4],
  ["float", 4], ["float", 8],
  ["integer", 1], ["integer", 2], ["integer", 4], ["integer", 8],
  ["integer", 1], ["integer", 2], ["integer", 4], ["integer", 8],
  ["extension", 0], ["extension", 0], ["extension", 0], ["extension", 0], ["extension", 0],
  ["string", 1], ["string", 2], ["string", 4], ["array", 2], ["array", 4], ["map", 2], ["map", 4],
];

/** Every method throws on bytes that are cut short or hold something else. */
export class WireReader {
  private readonly buffer: Buffer;
  private at = 0;

  constructor(bytes: Uint8Array) {
    this.buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get atEnd(): boolean {
    return this.at === this.buffer.length;
  }

  /** Steps over `count` bytes and gives the offset of the first. */
  private take(count: number): number {
    if (this.at + count > this.buffer.length) throw new Error("msgpack data ends too early");
    return (this.at += count) - count;
  }

  peek(): Token {
    const tag = this.buffer[this.at];
    if (tag === undefined || tag === 0xc1) throw new Error("msgpack data is cut short or damaged");
    if (tag < 0x80 || tag >= 0xe0) return "integer";
    if (tag < NIL) return tag < 0x90 ? "map" : tag < 0xa0 ? "array" : "string";
    return tag === NIL ? "nil" : tag < 0xc4 ? "bool" : LONG_FORMS[tag - 0xc4]![0];
  }

  private tag(token: Token): number {
    if (this.peek() !== token) throw new Error(`msgpack data holds ${this.peek()} in place of ${token}`);
    return this.buffer[this.at++]!;
  }

  nil(): void {
    this.tag("nil");
  }

  bool(): boolean {
    return this.tag("bool") === 0xc3;
  }

  integer(): number | bigint {
    const tag = this.tag("integer");
    if (tag < 0x80 || tag >= 0xe0) return tag < 0x80 ? tag : tag - 0x100;
    const width = LONG_FORMS[tag - 0xc4]![1];
    const at = this.take(width);
    if (tag >= 0xd0) return width === 8 ? this.buffer.readBigInt64BE(at) : this.buffer.readIntBE(at, width);
    return width === 8 ? this.buffer.readBigUInt64BE(at) : this.buffer.readUIntBE(at, width);
  }

  float(): number {
    return this.tag("float") === 0xca ? this.buffer.readFloatBE(this.take(4)) : this.buffer.readDoubleBE(this.take(8));
  }

  size(token: "string" | "array" | "map" | "extension"): number {
    const tag = this.tag(token);
    if (tag < NIL) return tag & (token === "string" ? 0x1f : 0x0f);
    const width = LONG_FORMS[tag - 0xc4]![1];
    return width === 0 ? 1 << (tag - 0xd4) : this.buffer.readUIntBE(this.take(width), width);
  }

  /** Where the caller can guess the string, as with the names of attributes, a match saves decoding it. */
  string(guess?: string): string {
    const size = this.size("string");
    const at = this.take(size);
    if (guess?.length === size && size <= SHORT_TEXT) {
      let i = 0;
      while (i < size && this.buffer[at + i] === guess.charCodeAt(i) && guess.charCodeAt(i) < 0x80) i++;
      if (i === size) return guess;
    }
    return this.buffer.toString("utf8", at, this.at);
  }

  extension(): { code: number; body: Uint8Array } {
    const at = this.take(this.size("extension") + 1);
    return { code: this.buffer[at]!, body: this.buffer.subarray(at + 1, this.at) };
  }

  /** Steps over one whole value. */
  skip(): void {
    for (let left = 1; left > 0; left--) {
      const token = this.peek();
      if (token === "array" || token === "map") left += this.size(token) * (token === "map" ? 2 : 1);
      else this[token]();
    }
  }
}
