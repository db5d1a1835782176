import { z } from "zod";
import { ConvergeError } from "../core/errors.js";

type Delivery = Record<"id" | "name" | "payload" | "signature", string>;

interface Listener {
  onDelivery(delivery: Delivery): void;
  onLost(error: ConvergeError): void;
}

const Message = z.object({
  "x-github-delivery": z.string(),
  "x-github-event": z.string(),
  "x-hub-signature-256": z.string(),
  body: z.looseObject({}),
});

const [connectWithin, reconnectWithin] = [10_000, 60_000];

/** Anyone who knows the channel can send anything to it. */
function deliveryIn(text: unknown): Delivery | undefined {
  try {
    const message = Message.parse(JSON.parse(String(text)));
    const { "x-github-delivery": id, "x-github-event": name, "x-hub-signature-256": signature } = message;
    return { id, name, signature, payload: JSON.stringify(message.body) };
  } catch {
    return undefined;
  }
}

/** Resolves once it is connected to the smee channel, and gives the function that disconnects. */
export async function openRelay(url: string, listener?: Listener): Promise<() => void> {
  const { SmeeClient } = await import("smee-client");
  // The channel's path is left out, since whoever has it can read the deliveries.
  const failure = (what: string) =>
    new ConvergeError(
      `${what} the relay at ${new URL(url).host}. Correct WEBHOOK_PROXY_URL, or unset it and set CONVERGE_POLL_SECONDS=10 to poll instead.`,
    );
  const options = { logger: { info() {}, error() {} }, maxConnectionTimeout: connectWithin };
  // It would forward through any HTTP proxy in the environment, and crash on a message that is not a delivery.
  const client = new SmeeClient({ ...options, source: url, target: url, forward: false });
  client.onmessage = ({ data }) => {
    const delivery = deliveryIn(data);
    if (delivery) listener?.onDelivery(delivery);
  };
  const events = await client.start().catch(async () => {
    await client.stop();
    throw failure("Could not connect to");
  });

  let deadline: NodeJS.Timeout | undefined;
  const giveUp = () => listener?.onLost(failure("Could not reconnect to"));
  function clear(): void {
    clearTimeout(deadline);
    deadline = undefined;
  }
  client.onopen = clear;
  client.onerror = () => {
    if (events.readyState === events.CLOSED) giveUp();
    else deadline ??= setTimeout(giveUp, reconnectWithin);
  };
  return () => {
    clear();
    void client.stop();
  };
}
