import { createHash } from "node:crypto";
import { once } from "node:events";
import https from "node:https";
import path from "node:path";
import * as openpgp from "openpgp";
import { PLATFORM } from "../../../src/config/install/hosts.ts";
import { certificates } from "../../support/certificates.ts";
import { onCleanup } from "../../support/cleanup.ts";
import { scratch } from "../../support/scratch.ts";
import { toolEnv } from "../../support/tools.ts";
import { zip } from "./archives.ts";

export const sha256 = (data) => createHash("sha256").update(data).digest("hex");

export const signingKey = (options = {}) =>
  openpgp.generateKey({ userIDs: [{ name: "Test" }], format: "object", ...options });

/** A provider registry, module registry and network mirror in one, written from the protocols' documents. */
export async function startRegistry() {
  const { ca, key, cert } = certificates();
  const signer = await signingKey();
  /** By path: bytes, JSON, or a function that answers. */
  const routes = new Map();
  const requests = [];
  const server = https.createServer({ key, cert }, (request, response) => {
    const [url] = request.url.split("?");
    const { authorization } = request.headers;
    requests.push({ url, authorization });
    const route = routes.get(url);
    if (registry.token && url.startsWith("/v1/") && authorization !== `Bearer ${registry.token}`)
      response.writeHead(401).end();
    else if (route === undefined) response.writeHead(404).end();
    else if (typeof route === "function") route(request, response);
    else if (Buffer.isBuffer(route)) response.writeHead(200, { "content-length": route.length }).end(route);
    else response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(route));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanup(() => server.close().closeAllConnections());
  const { port } = server.address();
  const host = `127.0.0.1:${port}`;
  routes.set("/.well-known/terraform.json", { "providers.v1": "/v1/providers/", "modules.v1": "/v1/modules/" });
  const route = (url, initial) => routes.get(url) ?? routes.set(url, initial).get(url);

  const registry = {
    host,
    port,
    routes,
    requests,
    token: undefined,
    downloads: () => requests.filter(({ url }) => /\.(zip|gz)$/.test(url)).length,

    /** An environment with a home and a cache of its own, which trusts the server. */
    env(config = "") {
      const home = scratch({ "test.tfrc": `disable_checkpoint = true\n${config}` });
      const own = { HOME: home, XDG_CACHE_HOME: `${home}/cache`, TF_CLI_CONFIG_FILE: `${home}/test.tfrc` };
      return { ...toolEnv(), ...own, SSL_CERT_FILE: ca };
    },

    /** `name` is `namespace/type`. */
    async publishProvider(name, version, { files, key = signer, date } = {}) {
      const program = `terraform-provider-${path.basename(name)}`;
      const archive = zip(files ?? { [`${program}_v${version}`]: `#!/bin/sh\necho ${version}\n`, "docs/LICENSE": "x" });
      const filename = `${program}_${version}_${PLATFORM}.zip`;
      const folder = `/files/${name}/${version}`;
      const sums = Buffer.from(
        `${sha256(archive)}  ${filename}\n${sha256(version)}  ${program}_${version}_plan9_arm.zip\n`,
      );
      const message = await openpgp.createMessage({ binary: sums });
      const signature = await openpgp.sign({
        message,
        signingKeys: key.privateKey,
        detached: true,
        format: "binary",
        date,
      });
      routes
        .set(`${folder}/${filename}`, archive)
        .set(`${folder}/sums`, sums)
        .set(`${folder}/sig`, Buffer.from(signature));
      const [os, arch] = PLATFORM.split("_");
      const protocols = ["5.0"];
      route(`/v1/providers/${name}/versions`, { versions: [] }).versions.push({
        version,
        protocols,
        platforms: [{ os, arch }],
      });
      const answer = {
        protocols,
        os,
        arch,
        filename,
        download_url: `${folder}/${filename}`,
        shasum: sha256(archive),
        shasums_url: `${folder}/sums`,
        shasums_signature_url: `${folder}/sig`,
        signing_keys: {
          gpg_public_keys: [{ key_id: key.publicKey.getKeyID().toHex(), ascii_armor: key.publicKey.armor() }],
        },
      };
      routes.set(`/v1/providers/${name}/${version}/download/${os}/${arch}`, answer);
      return answer;
    },

    /** Serves a published provider under `/mirror/` too. */
    mirror(source, version, { download_url: url }, hashes) {
      route(`/mirror/${source}/index.json`, { versions: {} }).versions[version] = {};
      routes.set(`/mirror/${source}/${version}.json`, { archives: { [PLATFORM]: { url, hashes } } });
    },

    /** `name` is `namespace/name/system`. */
    publishModule(name, version, location) {
      route(`/v1/modules/${name}/versions`, { modules: [{ versions: [] }] }).modules[0].versions.push({ version });
      routes.set(`/v1/modules/${name}/${version}/download`, (_, response) =>
        response.writeHead(204, { "x-terraform-get": location }).end(),
      );
    },
  };
  return registry;
}
