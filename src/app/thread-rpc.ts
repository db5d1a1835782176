import type { MessagePort, Worker } from "node:worker_threads";
import { messageOf } from "../core/errors.js";
import { Retryable } from "../github/errors.js";

interface RpcCall {
  id: number;
  path: string[];
  args: unknown[];
}

interface RpcReply {
  id: number;
  value?: unknown;
  /** An error loses its class between threads, and may hold what cannot be copied. */
  failure?: { message: string; stack?: string; retryable: boolean };
}

type Method = (...args: unknown[]) => unknown;

/**
 * Lets the thread at the other end call the methods of `mine`, at any depth, and gives that thread's object. Arguments
 * and results are copied, and calls arrive in order. So `Theirs` has only methods that give a promise, or nothing.
 */
export function connectThreads<Theirs>(port: MessagePort | Worker, mine: object): Theirs {
  const waiting = new Map<number, (answer: RpcReply) => void>();
  let lastId = 0;

  async function answer({ id, path, args }: RpcCall): Promise<void> {
    const follow = (names: string[]) => names.reduce((owner, name) => Reflect.get(owner, name) as object, mine);
    try {
      port.postMessage({ id, value: await (follow(path) as Method).apply(follow(path.slice(0, -1)), args) });
    } catch (error) {
      const stack = error instanceof Error ? error.stack : undefined;
      port.postMessage({ id, failure: { message: messageOf(error), stack, retryable: error instanceof Retryable } });
    }
  }

  async function call(path: string[], args: unknown[]): Promise<unknown> {
    const id = ++lastId;
    port.postMessage({ id, path, args });
    const { value, failure } = await new Promise<RpcReply>((resolve) => waiting.set(id, resolve));
    waiting.delete(id);
    if (!failure) return value;
    throw Object.assign(new (failure.retryable ? Retryable : Error)(failure.message), { stack: failure.stack });
  }

  const remoteAt = (path: string[]): unknown =>
    new Proxy(() => {}, {
      get: (_target, name) => (typeof name === "string" ? remoteAt([...path, name]) : undefined),
      apply: (_target, _this, args: unknown[]) => call(path, args),
    });

  port.on("message", (message: RpcCall | RpcReply) =>
    "path" in message ? void answer(message) : waiting.get(message.id)?.(message),
  );
  return remoteAt([]) as Theirs;
}
