/**
 * Loads the chunks that an entry of dist/ stands on. They are CommonJS, because that can be compiled from a cache and
 * can be loaded in the middle of a function call. Node 20 offers neither for ES modules.
 */
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { Script, type ScriptOptions } from "node:vm";

export type Compile = (source: string, options: ScriptOptions & { readonly filename: string }) => Script;

export type Load = (name: string) => unknown;

type Exports = Record<string, unknown>;

export const compileAfresh: Compile = (source, options) => new Script(source, options);

/** Gives a `require` for the chunks in `dir`. One whose name starts with `lazy-` is loaded at its first use. */
export function chunkLoader(dir: string, compile: Compile): Load {
  const nodeRequire = createRequire(import.meta.url);
  const modules = new Map<string, { exports: Exports }>();

  function run(name: string): Exports {
    const loaded = modules.get(name);
    if (loaded) return loaded.exports;
    const filename = path.join(dir, name);
    const source = `(function(exports,require,module,__filename,__dirname){${fs.readFileSync(filename, "utf8")}\n})`;
    const module = { exports: {} };
    modules.set(name, module);
    compile(source, { filename }).runInThisContext()(module.exports, load, module, filename, dir);
    return module.exports;
  }

  /** The first look finds nothing but the proxy, which puts the real exports in front of itself. */
  function standIn(name: string): Exports {
    const get = (_: unknown, key: string, exports: Exports): unknown => {
      Object.defineProperties(exports, Object.getOwnPropertyDescriptors(run(name)));
      return run(name)[key];
    };
    return Object.create(new Proxy({}, { get }));
  }

  function load(name: string): unknown {
    if (name.startsWith("./lazy-")) return standIn(name);
    return name.endsWith(".cjs") ? run(name) : nodeRequire(name);
  }

  return load;
}
