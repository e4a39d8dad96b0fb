import https from "node:https";
import { expect, test } from "@jest/globals";
import { certificates } from "../support/certificates.ts";
import { block, openStore, s3Settings } from "./support/backends.ts";
import { listen } from "./support/http.ts";

const { ca, key, cert } = certificates();

/** An empty bucket behind TLS. */
async function startBucket() {
  const handshakes = [];
  const server = https.createServer({ key, cert }, (_, response) =>
    response.writeHead(404).end("<Error><Code>NoSuchKey</Code></Error>"),
  );
  server.on("secureConnection", (socket) => handshakes.push(socket));
  const url = (await listen(server)).replace("http:", "https:");
  const read = async (name, settings, env = {}) => {
    const store = await openStore(block("s3", { ...s3Settings(url, name), max_retries: 0, ...settings }), { env });
    return store.sidecar.get("nothing");
  };
  return { handshakes, read };
}

test("stacks that trust the same authorities share a connection", async () => {
  const { handshakes, read } = await startBucket();
  await read("first", { custom_ca_bundle: ca });
  await read("second", { custom_ca_bundle: ca });
  await read("third", {}, { AWS_CA_BUNDLE: ca });
  expect(handshakes).toHaveLength(1);
});

test.each([{ custom_ca_bundle: ca }, { insecure: true }].map((settings) => [Object.keys(settings)[0], settings]))(
  "one stack's %s does not make another trust the server",
  async (_, settings) => {
    const { read } = await startBucket();
    expect(await read("trusting", settings)).toBeUndefined();
    await expect(read("wary", {})).rejects.toMatchObject({
      diagnostics: [{ detail: expect.stringContaining("certificate") }],
    });
  },
);
