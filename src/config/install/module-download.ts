import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import { error, UserError } from "../../lang/diagnostic.ts";
import { getOrAdd } from "../../values/get-or-add.ts";
import { unpack } from "./archive.ts";
import type { CliConfig } from "./cli-config.ts";
import { checkOut } from "./git.ts";
import { followPointer, moduleLocation, moduleVersions, type RegistryModule } from "./module-registry.ts";
import {
  parseModuleSource,
  publicSource,
  type ArchivePackage,
  type GitPackage,
  type ModulePackage,
} from "./module-source.ts";
import { Network, type NetworkOptions } from "./network.ts";

/** What a package turned out to be. */
export interface Downloaded {
  /** Where the module stands in the package, if a registry or a pointer said so. */
  readonly subdir: string;
  readonly commit?: string;
  /** An archive's SHA-256 in hex. */
  readonly hash?: string;
}

export interface Download {
  /** A folder that does not exist yet, in one that is thrown away afterwards. */
  readonly dir: string;
  readonly label: string;
  readonly version?: string;
  readonly pinnedCommit?: string;
}

const MAX_HOPS = 10;
const CHECKSUMS = new Map([
  [32, "md5"],
  [40, "sha1"],
  [64, "sha256"],
  [128, "sha512"],
]);

/** A `*` in the path stands for the one folder that it matches, such as the top one of a code host's tarball. */
export function findSubdir(root: string, subdir: string, label: string): string {
  return subdir.split("/").reduce((parent, part) => {
    if (!part) return parent;
    const isFolder = (name: string) =>
      fs.statSync(path.join(root, parent, name), { throwIfNoEntry: false })?.isDirectory();
    const names = part.includes("*")
      ? fs.readdirSync(path.join(root, parent)).filter((name) => picomatch(part)(name))
      : [part];
    const [found, second] = names.filter(isFolder);
    if (found && !second) return path.posix.join(parent, found);
    throw new UserError(
      error(`Cannot install ${label}`, `Its package has ${found ? "more than one" : "no"} folder "${subdir}".`),
    );
  }, "");
}

export class ModuleDownloader {
  readonly #network: Network;
  readonly #options: NetworkOptions;
  readonly #versions = new Map<string, Promise<string[]>>();

  constructor(config: CliConfig, options: NetworkOptions) {
    this.#network = new Network(config, options);
    this.#options = options;
  }

  versions(module: RegistryModule): Promise<string[]> {
    return getOrAdd(this.#versions, `${module.host}/${module.name}`, () => moduleVersions(this.#network, module));
  }

  async download(first: ModulePackage, job: Download): Promise<Downloaded> {
    let source = first;
    let subdir = "";
    let tokenOf;
    for (let hops = 0; hops < MAX_HOPS; hops++) {
      if (source.kind === "git") return { subdir, commit: await this.#repository(source, job) };
      if (source.kind === "archive") return { subdir, hash: await this.#archive(source, job, tokenOf) };
      if (source.kind === "directory") break;
      let location;
      if (source.kind === "pointer") [location, tokenOf] = [await followPointer(this.#network, source.url), undefined];
      else ({ location, tokenOf } = await moduleLocation(this.#network, source, job.version ?? ""));
      const next = parseModuleSource(location);
      // A server has no say over this machine's files.
      if (
        next.kind === "registry" ||
        next.kind === "directory" ||
        (next.kind === "archive" && next.url.startsWith("file:"))
      ) {
        throw new UserError(
          error(
            `Cannot install ${job.label}`,
            `It points to "${publicSource(location)}", which is not a remote package.`,
          ),
        );
      }
      source = next;
      subdir = path.posix.join(next.subdir, subdir);
    }
    throw new UserError(error(`Cannot install ${job.label}`, `It points onward more than ${MAX_HOPS} times.`));
  }

  #once(
    source: ModulePackage,
    detail: string | undefined,
    { dir }: Download,
    fill: () => Promise<string>,
  ): Promise<string> {
    const { fetched, env } = this.#options;
    return fetched ? fetched.folder([{ ...source, subdir: "" }, detail, env], dir, fill) : fill();
  }

  /** Most often the pinned commit is the one that the source names now, which other stacks want too. */
  async #repository(source: GitPackage, job: Download): Promise<string> {
    const { dir, label, pinnedCommit } = job;
    const fetch = (pinned?: string): Promise<string> =>
      this.#once(source, pinned, job, () => {
        this.#options.onNotice(`Downloading ${label}${pinned ? ` at ${pinned.slice(0, 12)}` : ""}`);
        return checkOut(source, dir, pinned, this.#options);
      });
    const tip = await fetch();
    if (!pinnedCommit || pinnedCommit === tip) return tip;
    fs.rmSync(dir, { recursive: true });
    return fetch(pinnedCommit);
  }

  #archive(source: ArchivePackage, job: Download, tokenOf?: string): Promise<string> {
    const fill = (): Promise<string> => this.#unpack(source, job, tokenOf);
    // An earlier stack's apply may have built a local archive anew.
    return source.url.startsWith("file:") ? fill() : this.#once(source, tokenOf, job, fill);
  }

  async #unpack(
    { url, format, checksum }: ArchivePackage,
    { dir, label }: Download,
    tokenOf?: string,
  ): Promise<string> {
    const file = `${dir}.archive`;
    const digest = (algorithm: string): string => createHash(algorithm).update(fs.readFileSync(file)).digest("hex");
    let hash;
    if (url.startsWith("file:")) fs.copyFileSync(new URL(url), file);
    else hash = await this.#network.download(new URL(url), file, label, { tokenOf, login: true });
    if (checksum !== undefined) {
      const expected = checksum.replace(/^(md5|sha\d+):/, "").toLowerCase();
      const algorithm = /^[0-9a-f]+$/.test(expected) && CHECKSUMS.get(expected.length);
      if (!algorithm)
        throw new UserError(error(`Cannot install ${label}`, "checksum must be an MD5 or SHA digest in hex."));
      const actual = digest(algorithm);
      if (actual !== expected) {
        throw new UserError(
          error(
            `Checksum mismatch for ${label}`,
            `The archive has the ${algorithm} digest ${actual}, not ${expected}.`,
          ),
        );
      }
    }
    await unpack(file, format, dir, label);
    return hash ?? digest("sha256");
  }
}
