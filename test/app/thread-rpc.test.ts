import { MessageChannel } from "node:worker_threads";
import { memoryBackend } from "../../src/app/queue/memory.js";
import { updateIn } from "../../src/app/queue/types.js";
import { connectThreads } from "../../src/app/thread-rpc.js";
import { isRetryable, Retryable } from "../../src/github/errors.js";

let channel;
beforeEach(() => (channel = new MessageChannel()));
afterEach(() => channel.port1.close());

function remoteOf(object) {
  connectThreads(channel.port1, object);
  return connectThreads(channel.port2, {});
}

test("calls reach a method of the other thread in order, with its own object", async () => {
  const list = [];
  const remote = remoteOf({ deep: { list } });
  expect(await Promise.all([remote.deep.list.push("a"), remote.deep.list.push("b", "c")])).toEqual([1, 3]);
  expect(list).toEqual(["a", "b", "c"]);
});

test.each([
  [new Retryable("Redis failed."), true],
  [new Error("It cannot be copied.", { cause: () => {} }), false],
])("%s keeps its message, its stack and whether it will pass", async (error, passes) => {
  const caught = await remoteOf({ fail: () => Promise.reject(error) })
    .fail()
    .catch((failure) => failure);
  expect([caught.message, caught.stack, isRetryable(caught)]).toEqual([error.message, error.stack, passes]);
});

test("an update from another thread loses no change that came between its read and its write", async () => {
  const { store } = memoryBackend(console.error);
  const seen = [];
  const result = await updateIn(remoteOf({ store }).store, "names", 60_000, (names = []) => {
    if (seen.push([...names]) === 1) void store.swap("names", undefined, ["theirs"], 60_000);
    return [...names, "mine"];
  });
  expect(seen).toEqual([[], ["theirs"]]);
  expect([result, await store.get("names")]).toEqual(Array(2).fill(["theirs", "mine"]));
});
