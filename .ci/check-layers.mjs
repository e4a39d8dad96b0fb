// Fails when a file in src/ imports from a later layer. Imports of types count too.
import fs from "node:fs";
import path from "node:path";

const LAYERS = [
  ..."values lang config providers storage state engine pipeline report github cli library launch".split(" "),
  ..."action action-post index".split(" "),
];
const src = path.resolve(import.meta.dirname, "../src");
const layerOf = (file) => path.basename(file.split(path.sep)[0], ".ts");

const faults = [];
for (const file of fs.readdirSync(src, { recursive: true }).filter((name) => name.endsWith(".ts"))) {
  const rank = LAYERS.indexOf(layerOf(file));
  if (rank < 0) faults.push(`src/${file} is in no layer; the layers are ${LAYERS.join(", ")}`);
  const text = fs.readFileSync(path.join(src, file), "utf8");
  for (const [, specifier] of text.matchAll(/\b(?:from|import)\s*\(?\s*"(\.[^"]+\.ts)"/g)) {
    const target = path.join(path.dirname(file), specifier);
    if (rank >= 0 && LAYERS.indexOf(layerOf(target)) > rank) faults.push(`src/${file} imports src/${target}`);
  }
}
for (const fault of faults) console.error(`Layer order: ${fault}`);
process.exitCode = faults.length > 0 ? 1 : 0;
