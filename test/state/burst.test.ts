import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { Burst, LINGER_MS } from "../../src/state/burst.ts";
import { address } from "./support/objects.ts";

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function twoCalls() {
  const burst = new Burst();
  const calls = ["a", "b"].map((name) => ({ action: "create", address: address(name) }));
  for (const call of calls) burst.add(call);
  return { burst, calls };
}

test("the next write leaves once each result has been followed by an intent", () => {
  const { burst, calls } = twoCalls();
  for (const call of calls) burst.settle(call);
  burst.follow();
  expect(burst.over()).toBeDefined();
  burst.follow();
  expect(burst.over()).toBeUndefined();
});

test("an intent that was waiting already follows no result, so two chains fall into step", () => {
  const { burst, calls } = twoCalls();
  burst.follow();
  burst.follow();
  for (const call of calls) burst.settle(call);
  expect(burst.over()).toBeDefined();
});

test("a result that nothing follows, or a slow call, holds the write for a moment only", () => {
  const ended = twoCalls();
  const slow = twoCalls();
  for (const call of ended.calls) ended.burst.settle(call);
  jest.advanceTimersByTime(LINGER_MS);
  expect(ended.burst.over()).toBeUndefined();
  expect(slow.burst.over()).toBeDefined();
  jest.advanceTimersByTime(30);
  expect(slow.burst.over()).toBeUndefined();
});
