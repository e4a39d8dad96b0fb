import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "./scratch.ts";

let made;

function makeCertificates() {
  const dir = scratch();
  const request = (name, ...rest) =>
    execFileSync(
      "openssl",
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`
        .split(" ")
        .concat(rest),
      { cwd: dir, stdio: "pipe" },
    );
  request("ca");
  const extensions = ["basicConstraints=CA:FALSE", "subjectAltName=IP:127.0.0.1,IP:127.0.0.2"];
  request("server", "-CA", "ca.pem", "-CAkey", "ca.key", ...extensions.flatMap((text) => ["-addext", text]));
  const read = (name) => fs.readFileSync(path.join(dir, name));
  return { ca: path.join(dir, "ca.pem"), key: read("server.key"), cert: read("server.pem") };
}

/** For a server on loopback. `ca` is the file of an authority that nobody trusts unasked. */
export const certificates = () => (made ??= makeCertificates());
