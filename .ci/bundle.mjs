import { build } from "rolldown";

/** Bundles for Node 20, as the product, the tests and the benchmarks all need it. `output` is rolldown's. */
export function bundle(input, output, plugins) {
  return build({
    input,
    plugins,
    cwd: `${import.meta.dirname}/..`,
    platform: "node",
    resolve: { mainFields: ["module", "main"] },
    transform: { target: "node20" },
    // ssh2 asks for these native add-ons, and does without them.
    external: ["cpu-features", /\.node$/],
    // bottleneck reaches Redis through `eval`, which planlock never asks of it.
    checks: { eval: false, ineffectiveDynamicImport: false, pluginTimings: false },
    output: { format: "esm", comments: false, ...output },
  });
}

/** One file, with all that it imports. */
export function bundleWhole(input, file, output, plugins) {
  return bundle(input, { file, codeSplitting: false, ...output }, plugins);
}
