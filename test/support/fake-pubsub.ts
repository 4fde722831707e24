// The subscriber service of Pub/Sub over gRPC: streaming pull with flow control, ordering keys, acks and deadlines.
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { useGoogleFake } from "./google-env.js";
import { HOST } from "./server.js";

// The gRPC library and the service's definition are the client's own.
const requireOfClient = createRequire(createRequire(import.meta.url).resolve("@google-cloud/pubsub"));
const { grpc, GrpcClient } = requireOfClient("google-gax");
const { Subscriber } = new GrpcClient({ projectId: "test-project" }).loadProtoJSON(
  requireOfClient("../protos/protos.json"),
).google.pubsub.v1;

const SUBSCRIPTION = "projects/test-project/subscriptions/clicks";
const MAX_REQUEST_BYTES = 524_288;
const ACK_ID_BYTES = 200;
const MESSAGES_PER_RESPONSE = 1000;

/**
 * Holds one subscription, `clicks` of `test-project`, with these messages waiting: each is text, or
 * `{ body, orderingKey }`. A lease lasts until it is settled.
 */
export async function startFakePubSub(bodies, { exactlyOnce = false } = {}) {
  const messages = bodies.map((given, index) => {
    const { body, orderingKey = "" } = typeof given === "string" ? { body: given } : given;
    return { data: Buffer.from(body), messageId: `${index}`, orderingKey, publishTime: { seconds: 1 } };
  });
  const subscriptionProperties = {
    exactlyOnceDeliveryEnabled: exactlyOnce,
    messageOrderingEnabled: messages.some((message) => message.orderingKey),
  };
  let waiting = [...messages];
  const leased = new Map();
  const fake = {
    acked: [],
    nacked: [],
    mostLeased: 0,
    /** The most ack ids in one request, and how many requests were too large. */
    mostAckIds: 0,
    oversized: 0,
    /** The gRPC status with which every ack fails, by name. */
    refuseAcks: undefined,
    breakStream,
  };
  let stream = null;
  let limits = null;
  let deliveries = 0;

  function deliver() {
    // An ordering key has one response outstanding at a time.
    const busyKeys = new Set([...leased.values()].map((message) => message.orderingKey));
    let bytes = [...leased.values()].reduce((sum, message) => sum + message.data.length, 0);
    const receivedMessages = [];
    if (!stream) return;
    waiting = waiting.filter((message) => {
      const isFull = leased.size >= limits.messages || bytes >= limits.bytes;
      if (isFull || receivedMessages.length === MESSAGES_PER_RESPONSE) return true;
      if (message.orderingKey && busyKeys.has(message.orderingKey)) return true;
      const ackId = `${deliveries++}`.padStart(ACK_ID_BYTES, "-");
      leased.set(ackId, message);
      bytes += message.data.length;
      receivedMessages.push({ ackId, message });
      return false;
    });
    if (receivedMessages.length === 0) return;
    fake.mostLeased = Math.max(fake.mostLeased, leased.size);
    stream.write({ receivedMessages, subscriptionProperties });
    deliver();
  }

  /** The later messages of its ordering key come again too, even those that were acked. */
  function redeliver(message) {
    const { orderingKey, messageId } = message;
    if (!orderingKey) return waiting.push(message);
    const again = messages.slice(Number(messageId)).filter((later) => later.orderingKey === orderingKey);
    waiting = [...new Set([...waiting, ...again])].sort((a, b) => a.messageId - b.messageId);
  }

  function breakStream() {
    stream.emit("error", { code: grpc.status.UNAVAILABLE, details: "the service was unable to fulfill your request" });
    stream = null;
  }

  function streamingPull(call) {
    call.on("cancelled", () => {
      if (stream === call) stream = null;
    });
    call.once("data", ({ subscription, maxOutstandingMessages, maxOutstandingBytes }) => {
      if (subscription !== SUBSCRIPTION) {
        return call.emit("error", { code: grpc.status.NOT_FOUND, details: "Resource not found" });
      }
      call.sendMetadata(new grpc.Metadata());
      stream = call;
      limits = { messages: Number(maxOutstandingMessages) || Infinity, bytes: Number(maxOutstandingBytes) || Infinity };
      deliver();
    });
  }

  const settling = (method, settle) => (call, reply) => {
    const { ackIds } = call.request;
    fake.mostAckIds = Math.max(fake.mostAckIds, ackIds.length);
    if (Subscriber.service[method].requestSerialize(call.request).length > MAX_REQUEST_BYTES) {
      fake.oversized++;
      return reply({ code: grpc.status.INVALID_ARGUMENT, details: "Request payload size exceeds the limit" });
    }
    if (method === "Acknowledge" && fake.refuseAcks) {
      return reply({ code: grpc.status[fake.refuseAcks], details: "the ack is refused" });
    }
    for (const ackId of ackIds) {
      if (leased.has(ackId) && settle(leased.get(ackId), call.request)) leased.delete(ackId);
    }
    reply(null, {});
    deliver();
  };

  const server = new grpc.Server();
  server.addService(Subscriber.service, {
    streamingPull,
    acknowledge: settling("Acknowledge", (message) => fake.acked.push(`${message.data}`)),
    modifyAckDeadline: settling("ModifyAckDeadline", (message, { ackDeadlineSeconds }) => {
      if (ackDeadlineSeconds > 0) return false;
      redeliver(message);
      return fake.nacked.push(`${message.data}`);
    }),
  });
  const port = await promisify(server.bindAsync).call(server, `${HOST}:0`, grpc.ServerCredentials.createInsecure());
  useGoogleFake("PUBSUB_EMULATOR_HOST", `${HOST}:${port}`);
  onTestFinished(() => server.forceShutdown());
  return fake;
}
