import { goQuote } from "../values/notation.ts";

/** Spells out whatever could move the cursor, recolour a terminal or reorder the text. Newlines and tabs stay. */
export function printable(text: string): string {
  if (!/[^\n -~]/.test(text)) return text;
  return text.replace(/(?![\n\t])[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (found) => goQuote(found).slice(1, -1));
}

export function indent(text: string, prefix: string): string {
  return text.replace(/^(?=.)/gm, prefix);
}

/** Breaks long lines at spaces. A longer word stays whole, as does a short quote or aside, which may be a command. */
export function wrap(text: string, width = Infinity): string {
  if (text.length <= width) return text;
  let column = 0;
  return text.replace(/\n| ?(?:"[^"\n]{1,80}"|\([^)\n]{1,60}\)|[^ \n]){1,1000}| /g, (piece) => {
    const breaks = column > 0 && column + piece.length > width && /^ ./.test(piece);
    column = piece === "\n" ? 0 : breaks ? piece.length - 1 : column + piece.length;
    return breaks ? `\n${piece.slice(1)}` : piece;
  });
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60}s`;
}

const STYLE_CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Style = keyof typeof STYLE_CODES;

/** Makes text safe for a terminal, and styles it where colour is on. */
export type Paint = (style: Style | undefined, text: string) => string;

export function painter(color: boolean): Paint {
  return (style, text) => (color && style ? `\x1b[${STYLE_CODES[style]}m${printable(text)}\x1b[0m` : printable(text));
}
