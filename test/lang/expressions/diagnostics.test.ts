import { describe, expect, test } from "@jest/globals";
import { EPHEMERAL, SENSITIVE, withMarks } from "../../../src/values/marks.ts";
import { stringValue } from "../../../src/values/value.ts";
import { seeded } from "../../support/seeded.ts";
import { FORMS, LEAVES, PIECES } from "./grammar.ts";
import { attempt, errorsOf, scopeOf, valueOf } from "./run.ts";

const scope = scopeOf({ var: valueOf('{ size = 7, zones = ["a", "b"], tags = { owner = "me" }, name = "web" }') });

describe("an error", () => {
  test.each([
    ["var.zones[var.size]", ["index 7", "from 0 to 1", "var.zones is a tuple with 2 elements", "var.size is 7"]],
    ["var.tags.ownr", ['no attribute named "ownr"', 'Did you mean "owner"?', "var.tags is an object with 1 attribute"]],
    ["uper(var.name)", ['Did you mean "upper"?']],
    ["var.name + 1", ["a number is required", 'var.name is "web"']],
    ["var.zones.id", ["write [*].id"]],
    ['cidrhost("${var.name}/8", 1)', ['"prefix" argument of cidrhost()', 'The value is "web/8"']],
    ["[for zone in var.zones : zone * 2]", ['zone is "a"']],
    ["{ for zone in var.zones : var.name => zone }", ['The key "web" occurs twice', '"..."']],
    ["true ? { a = { b = 1 } } : { a = { b = [] } }", ["number at .a.b"]],
    ["try(var.nope, var.zones[5])", ['main.tf:1: This object has no attribute named "nope"', "index 5"]],
    ['templatestring("$${nmae}", { name = 1 })', ['"nmae"', 'Did you mean "name"?']],
    ['setunion([{ a = [1], b = null }], [{ a = "x" }])', ["setunion", "must convert to one type"]],
    ['concat(tolist([{ a = [1], b = null }]), tolist([{ a = "x" }]))', ["concat", "must convert to one type"]],
    ['substr("a")', ["takes 3 arguments, not 1"]],
  ])("in %s says what is involved", (source, phrases) => {
    for (const phrase of phrases) expect(errorsOf(source, scope)).toContain(phrase);
  });

  test("underlines the step at fault", () => {
    const [{ at }] = attempt("var.tags.ownr.more", scope).diagnostics;
    expect(at.file.text.slice(at.start, at.end)).toBe(".ownr");
  });

  test("comes with the independent ones, but once for a whole loop", () => {
    const { value, diagnostics } = attempt("[var.nope, [for i in range(100) : i.x], 1 + true]", scope);
    expect(diagnostics).toHaveLength(3);
    expect(value.kind).toBe("unknown");
  });
});

describe.each([
  ["sensitive", SENSITIVE],
  ["ephemeral", EPHEMERAL],
])("an error never shows a %s value", (word, mark) => {
  const SECRET = "hunter2";
  const hidden = scopeOf({
    text: withMarks(stringValue(SECRET), mark),
    keyed: withMarks(valueOf(`{ ${SECRET} = "${SECRET}", other = [] }`), mark),
    list: withMarks(valueOf(`["${SECRET}", "${SECRET}"]`), mark),
  });

  test.each([
    "text + 1",
    "keyed.hunter3",
    "{ a = 1 }[text]",
    "tomap({ a = 1 })[text]",
    "lookup({}, text)",
    'lookup(keyed, "hunter3")',
    "{ for v in list : v => 1 }",
    "{ for v in [1, 2] : text => v }",
    "[for v in list : v + 1]",
    "[for v in list : {}[v]]",
    "[for v in list : [for w in [v] : tonumber(w)]]",
    '[for v in list : regex("(${v}", "")]',
    "[for k, v in keyed : file(k)]",
    "[for v in list : true ? { (v) = [] } : { a = 1 }]",
    "[for v in list : transpose({ (v) = 1 })]",
    '[for v in list : templatestring("$${a + 1}", { a = v })]',
    "[keyed][*].hunter3",
    "true ? keyed : { a = 1 }",
    "transpose(keyed)",
    "tolist([keyed, tomap({})])",
    "true ? tomap({}) : keyed",
    'regex("(${text}", "")',
    'templatestring("$${${text}}", {})',
    'templatestring("$${a + 1}", { a = text })',
    'jsondecode("{${text}")',
    'yamldecode("*${text}")',
    "try(tonumber(text), file(text))",
  ])("in %s", (source) => {
    const errors = errorsOf(source, hidden);
    expect(errors).not.toBe("");
    expect(errors).not.toContain(SECRET);
  });

  test("in any form of the grammar", () => {
    const { pick } = seeded(1);
    const fill = (_: string, sort: string) =>
      pick(PIECES[sort] ?? ["text", "keyed", "list", "v", "{ (v) = v }", `(${pick(LEAVES[sort] ?? ["v"])})`]);
    const sources = Object.values(FORMS)
      .flat()
      .flatMap((form) => Array.from({ length: 25 }, () => `[for v in list : ${form.replace(/@([a-z]+)/g, fill)}]`));
    expect(sources.filter((source) => errorsOf(source, hidden).includes(SECRET))).toEqual([]);
  });

  test("but says that it is", () => {
    expect(errorsOf("text + 1", hidden)).toContain(`text is ${word}`);
  });
});
