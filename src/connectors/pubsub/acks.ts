// Without exactly-once delivery the client calls an ack a success before it has sent it. So the outcome is taken from
// the gRPC call, and from the `debug` event by which the client tells that it has given up on a request.
import type { Message as Delivered, protos } from "@google-cloud/pubsub";

/** The part of gRPC's `CallProperties` that is used here. */
export interface Call {
  readonly argument?: { readonly ackIds?: readonly string[] };
  readonly methodDefinition: { readonly path: string };
  readonly call: {
    on(event: "data", listener: (response: protos.google.pubsub.v1.IStreamingPullResponse) => void): unknown;
  };
  callback?(error: Error | null, reply: unknown): void;
}

interface PendingAck {
  readonly answered: Promise<void>;
  settle(error?: Error): void;
}

/** Makes each ack a promise that settles as the service answers. */
export class Acks {
  isExactlyOnce = false;
  readonly #pending = new Map<string, PendingAck>();
  #closedError: Error | undefined;

  send(delivered: Delivered): Promise<unknown> {
    const answered = this.isExactlyOnce ? delivered.ackWithResponse() : this.#sendWatched(delivered);
    // A caller need not wait for the answer.
    answered.catch(() => {});
    return answered;
  }

  watch(call: Call): Call {
    if (!call.methodDefinition.path.endsWith("/Acknowledge")) return call;
    const callback: Call["callback"] = (error, reply) => {
      // After an error the client may try again.
      if (!error) this.settle(call.argument?.ackIds ?? []);
      call.callback?.(error, reply);
    };
    return { ...call, callback };
  }

  settle(ackIds: Iterable<string>, error?: Error): void {
    for (const ackId of ackIds) {
      this.#pending.get(ackId)?.settle(error);
      this.#pending.delete(ackId);
    }
  }

  /** The client drops the acks that it has not sent by now. */
  close(): void {
    this.#closedError ??= new Error("the subscription is closed");
    this.settle(this.#pending.keys(), this.#closedError);
  }

  #sendWatched(delivered: Delivered): Promise<void> {
    if (this.#closedError) return Promise.reject(this.#closedError);
    let pending = this.#pending.get(delivered.ackId);
    if (!pending) {
      let settle: PendingAck["settle"] = () => {};
      const answered = new Promise<void>((resolve, reject) => {
        settle = (error) => (error ? reject(error) : resolve());
      });
      pending = { answered, settle };
      this.#pending.set(delivered.ackId, pending);
    }
    delivered.ack();
    return pending.answered;
  }
}
