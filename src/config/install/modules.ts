import fs from "node:fs";
import path from "node:path";
import { error, UserError, type SourceRange } from "../../lang/diagnostic.ts";
import { sha256 } from "../../values/digest.ts";
import { explainSystemError, moveIntoPlace, recall, replaceFile, takeTurn, withStaging } from "./cache.ts";
import { loadCliConfig } from "./cli-config.ts";
import { copyFolder } from "./fetched.ts";
import type { Downloaded, ModuleDownloader } from "./module-download.ts";
import { parseModuleSource, publicSource, type ModuleSource } from "./module-source.ts";
import type { NetworkOptions } from "./network.ts";
import { describeMiss, fits, newestFirst, parseClauses } from "./versions.ts";

/** What was installed for one module call: enough to get the same again. */
export interface SelectedModule {
  /** The names of the calls that lead to it, joined by dots. */
  readonly path: string;
  readonly source: string;
  readonly version?: string;
  readonly commit?: string;
  /** An archive's SHA-256 in hex. */
  readonly hash?: string;
}

export interface ModuleRequest {
  readonly path: readonly string[];
  readonly source: string;
  /** A constraint. */
  readonly version?: string;
  readonly at?: SourceRange;
}

export interface ModuleInstallerOptions extends NetworkOptions {
  /** The root module's directory, absolute. */
  readonly dir: string;
  /** What relative paths in the CLI configuration start from; `dir` by default. */
  readonly cwd?: string;
  readonly upgrade?: boolean;
  /** Each is a wish, not a source: it is followed only as far as the configuration and the real source agree. */
  readonly pinned?: readonly SelectedModule[];
}

export interface ModuleInstaller {
  /** Gives the module's directory, relative to the root module. */
  readonly fetchModule: (request: ModuleRequest) => Promise<string>;
  selected(): SelectedModule[];
}

/** Kept beside an installed module, and written once that is whole. */
interface Installed {
  readonly module: SelectedModule;
  readonly subdir: string;
  /** Of the source as it was written: `module.source` leaves out what might be a credential. */
  readonly sourceDigest: string;
  /** Tells the folder from one that OpenTofu has put in its place since. */
  readonly stamp: string;
}

// Where OpenTofu has them: `path.module` ends up in attributes, and another folder would show as a change.
const MODULES = ".terraform/modules";

function stampOf(folder: string): string {
  const { ino, birthtimeMs } = fs.statSync(folder);
  return `${ino} ${birthtimeMs}`;
}

/** OpenTofu trusts its list of installed modules, so the list must not name a version that is no longer there. */
function withdrawStaleManifest(dir: string, { path: key, version }: SelectedModule): void {
  const file = path.join(dir, MODULES, "modules.json");
  try {
    const { Modules } = JSON.parse(fs.readFileSync(file, "utf8")) as { Modules: { Key: string; Version?: string }[] };
    if (Modules.some(({ Key, Version }) => Key === key && Version !== version)) fs.rmSync(file);
  } catch {
    // With no readable list, OpenTofu installs afresh anyway.
  }
}

const revisionOf = ({ version, commit, hash }: SelectedModule): string =>
  [version, commit ?? hash].filter(Boolean).join(" ");

export function moduleInstaller(options: ModuleInstallerOptions): ModuleInstaller {
  const { dir, cwd = dir, env, upgrade, onNotice } = options;
  const selected = new Map<string, SelectedModule>();
  /** The first call that installed each package. The others copy its folder. */
  const packages = new Map<string, Promise<Downloaded & { readonly folder: string }>>();
  let downloader: ModuleDownloader | undefined;

  const folderOf = (key: string): string => path.join(dir, MODULES, key);
  const recordOf = (key: string): string => path.join(dir, ".planlock/modules", `${key}.json`);

  function installed(key: string, source: string): Installed | undefined {
    try {
      const record = JSON.parse(recall(recordOf(key)) ?? "") as Installed;
      return record.module.path === key &&
        record.sourceDigest === sha256(source) &&
        record.stamp === stampOf(folderOf(key)) &&
        fs.existsSync(path.join(folderOf(key), record.subdir))
        ? record
        : undefined;
    } catch {
      return undefined;
    }
  }

  /** Replaces the call's folder with the one that `build` makes. */
  function place<T>(key: string, build: (staged: string) => Promise<T>): Promise<T> {
    replaceFile(path.join(dir, MODULES, ".gitignore"), "*\n");
    return withStaging(path.join(dir, MODULES), async (staging) => {
      const staged = path.join(staging, "package");
      const result = await build(staged);
      fs.rmSync(recordOf(key), { force: true });
      fs.rmSync(folderOf(key), { recursive: true, force: true });
      moveIntoPlace(staged, folderOf(key));
      return result;
    });
  }

  async function download(
    key: string,
    source: ModuleSource,
    request: ModuleRequest,
    pin?: SelectedModule,
  ): Promise<Installed> {
    const { ModuleDownloader, findSubdir } = await import("./module-download.ts");
    const remote = (downloader ??= new ModuleDownloader(loadCliConfig(env, cwd), options));
    let version: string | undefined;
    if (source.kind === "registry") {
      const clauses = parseClauses([request.version ?? ""]);
      const available = await remote.versions(source);
      const fitting = newestFirst(available).filter((candidate) => fits(candidate, clauses, true));
      version = fitting.find((candidate) => candidate === pin?.version) ?? fitting[0];
      if (!version)
        throw new UserError(error(`Cannot install ${source.name}`, describeMiss(request.version ?? "", available)));
    }
    const shown = publicSource(request.source);
    const label = version ? `${shown} ${version}` : shown;
    const identity = JSON.stringify([{ ...source, subdir: "" }, version, pin?.commit]);
    const pending =
      packages.get(identity) ??
      place(key, async (staged) => ({
        ...(await remote.download(source, { dir: staged, label, version, pinnedCommit: pin?.commit })),
        folder: folderOf(key),
      }));
    packages.set(identity, pending);
    const { folder, subdir, commit, hash } = await pending;
    if (folder !== folderOf(key)) {
      await place(key, async (staged) => copyFolder(folder, staged));
    }
    const module = { path: key, source: shown, version, commit, hash };
    if (pin && revisionOf(pin) !== revisionOf(module)) {
      onNotice(`${shown} no longer offers ${revisionOf(pin)}, which the plan used; using ${revisionOf(module)}`);
    }
    const record = {
      module,
      sourceDigest: sha256(request.source),
      stamp: stampOf(folderOf(key)),
      subdir: findSubdir(folderOf(key), path.posix.join(subdir, source.subdir), label),
    };
    withdrawStaleManifest(dir, module);
    replaceFile(recordOf(key), JSON.stringify(record));
    return record;
  }

  async function install(key: string, request: ModuleRequest): Promise<string> {
    const source = parseModuleSource(request.source);
    if (request.version !== undefined && source.kind !== "registry") {
      const detail = "Only a module from a registry has versions. For a repository, add ?ref= to the source.";
      throw new UserError(error("Invalid version constraint", detail));
    }
    if (source.kind === "directory") {
      if (!fs.existsSync(source.path))
        throw new UserError(error("Cannot find the module", `${source.path} does not exist.`));
      await place(key, async (staged) => fs.symlinkSync(source.path, staged, "junction"));
      return path.posix.join(MODULES, key, source.subdir);
    }
    const clauses = parseClauses([request.version ?? ""]);
    const isUsable = (module: SelectedModule): boolean =>
      module.path === key &&
      module.source === publicSource(request.source) &&
      (source.kind !== "registry" || fits(module.version ?? "", clauses, true));
    const pin = options.pinned?.find(isUsable);
    let record = installed(key, request.source);
    if (!record || !isUsable(record.module) || (pin ? revisionOf(pin) !== revisionOf(record.module) : upgrade)) {
      record = await download(key, source, request, pin);
    }
    selected.set(key, record.module);
    return path.posix.join(MODULES, key, record.subdir);
  }

  async function fetchModule(request: ModuleRequest): Promise<string> {
    const key = request.path.join(".");
    try {
      return await takeTurn(folderOf(key), () => install(key, request));
    } catch (cause) {
      const { diagnostics } = explainSystemError(cause, `Cannot install ${publicSource(request.source)}`);
      throw new UserError(...diagnostics.map((diagnostic) => ({ ...diagnostic, at: diagnostic.at ?? request.at })));
    }
  }

  return { fetchModule, selected: () => [...selected.keys()].sort().flatMap((key) => selected.get(key) ?? []) };
}
