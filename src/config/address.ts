import { getOrAdd } from "../values/get-or-add.ts";

/** A `count` index, a `for_each` key, or undefined for a block with neither. */
export type InstanceKey = number | string | undefined;

export interface ModuleStep {
  readonly name: string;
  readonly key: InstanceKey;
}

/** One instance of a module; empty for the root. */
export type ModuleAddress = readonly ModuleStep[];

export type ResourceMode = "managed" | "data" | "ephemeral";

/** A resource block's name within its module. */
export interface ResourceName {
  readonly mode: ResourceMode;
  readonly type: string;
  readonly name: string;
}

export interface InstanceAddress extends ResourceName {
  readonly module: ModuleAddress;
  readonly key: InstanceKey;
}

/** What `-target`, `moved` or `state mv` names: a module or a resource, where an absent key may mean every instance. */
export interface AddressPattern {
  readonly module: ModuleAddress;
  readonly resource?: ResourceName & { readonly key: InstanceKey };
}

/** `host/namespace/type`, in lower case. */
export type ProviderSource = string;

export const BUILTIN_PROVIDER: ProviderSource = "terraform.io/builtin/terraform";

/** The resources that come with planlock. The local name `planlock` implies it. */
export const PLANLOCK_PROVIDER: ProviderSource = "planlock.invalid/builtin/planlock";

/** A provider that is named by its file has this and its local name for a source, so that the file is free to move. */
export const FILE_PROVIDER_PREFIX = "planlock.invalid/local/";

/** One provider block, or the empty one that is implied in the root module. */
export interface ProviderAddress {
  /** The names of the module calls that lead to the block. */
  readonly module: readonly string[];
  readonly source: ProviderSource;
  readonly alias?: string;
  /** The instance, where the block has `for_each`. */
  readonly key?: string;
}

const ESCAPES: Readonly<Record<string, string>> = {
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  '"': '\\"',
  "\\": "\\\\",
  "${": "$${",
  "%{": "%%{",
};

/** Spares most runs the pattern for all of Unicode, which takes milliseconds to compile. */
const PLAIN = /^[ !#&-[\]-~]*$/;

function escapeCodePoint(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16);
  return hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
}

/** A string literal that reads back as the same text. */
export function quote(text: string): string {
  if (PLAIN.test(text)) return `"${text}"`;
  return `"${text.replace(/["\\]|[$%]\{|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (found) => ESCAPES[found] ?? escapeCodePoint(found))}"`;
}

export function formatKey(key: InstanceKey): string {
  if (key === undefined) return "";
  return `[${typeof key === "number" ? key : quote(key)}]`;
}

const moduleTexts = new WeakMap<ModuleAddress, string>();

export function formatModule(module: ModuleAddress): string {
  if (module.length === 0) return "";
  return getOrAdd(moduleTexts, module, () =>
    module.map(({ name, key }) => `module.${name}${formatKey(key)}`).join("."),
  );
}

export function formatResourceName({ mode, type, name }: ResourceName): string {
  return mode === "managed" ? `${type}.${name}` : `${mode}.${type}.${name}`;
}

export function formatAddress(address: InstanceAddress): string {
  const local = formatResourceName(address) + formatKey(address.key);
  return address.module.length ? `${formatModule(address.module)}.${local}` : local;
}

export function formatPattern({ module, resource }: AddressPattern): string {
  return resource ? formatAddress({ module, ...resource }) : formatModule(module);
}

/** The address of the instance's block, free of keys, as `dependencies` in the state spells it. */
export function blockAddress(address: InstanceAddress): string {
  let prefix = "";
  for (const { name } of address.module) prefix += `module.${name}.`;
  return prefix + formatResourceName(address);
}

const providerTexts = new WeakMap<ProviderAddress, string>();

export function formatProvider(address: ProviderAddress): string {
  return getOrAdd(providerTexts, address, () => {
    const { module, source, alias, key } = address;
    const prefix = module.map((name) => `module.${name}.`).join("");
    return `${prefix}provider[${quote(source)}]${alias ? `.${alias}` : ""}${formatKey(key)}`;
  });
}

function compareKeys(a: InstanceKey, b: InstanceKey): number {
  if (a === b) return 0;
  if (a === undefined || b === undefined) return a === undefined ? -1 : 1;
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return a < b ? -1 : 1;
}

/** The order of plans and state files: the root module first, data before managed, numeric keys by value. */
export function compareAddresses(a: InstanceAddress, b: InstanceAddress): number {
  if (a.module.length !== b.module.length) return a.module.length - b.module.length;
  for (let depth = 0; a.module !== b.module && depth < a.module.length; depth++) {
    const one = a.module[depth];
    const other = b.module[depth];
    const order = compareKeys(one?.name, other?.name) || compareKeys(one?.key, other?.key);
    if (order) return order;
  }
  return (
    compareKeys(a.mode, b.mode) ||
    compareKeys(a.type, b.type) ||
    compareKeys(a.name, b.name) ||
    compareKeys(a.key, b.key)
  );
}

/** Whether the pattern names the instance or something that holds it. */
export function covers({ module, resource }: AddressPattern, address: InstanceAddress): boolean {
  if (resource ? module.length !== address.module.length : module.length > address.module.length) return false;
  const keyless = module.every(({ key }) => key === undefined) && resource?.key === undefined;
  const inModule = module.every(({ name, key }, depth) => {
    const step = address.module[depth];
    const anyKey = key === undefined && (keyless || (!resource && depth === module.length - 1));
    return name === step?.name && (anyKey || key === step.key);
  });
  if (!inModule || !resource) return inModule;
  return (
    formatResourceName(resource) === formatResourceName(address) &&
    (resource.key === undefined || resource.key === address.key)
  );
}
