// The subscriber service of Pub/Sub over gRPC: streaming pull with flow control, acks and deadlines.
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
const MAX_REQUEST_BYTES = 512 * 1024;

/** Holds one subscription, `clicks` of `test-project`, with these messages waiting. */
export async function startFakePubSub(bodies) {
  const waiting = bodies.map((body, index) => ({ data: Buffer.from(body), messageId: `${index}` }));
  const leased = new Map();
  const fake = { acked: [], nacked: [], mostLeased: 0, breakStream };
  let stream = null;
  let limit = 0;
  let deliveries = 0;

  function deliver() {
    while (stream && waiting.length > 0 && leased.size < limit) {
      const receivedMessages = waiting
        .splice(0, Math.min(1000, limit - leased.size))
        .map((message) => ({ ackId: `ack-${deliveries++}`, message: { ...message, publishTime: { seconds: 1 } } }));
      for (const { ackId, message } of receivedMessages) leased.set(ackId, message);
      fake.mostLeased = Math.max(fake.mostLeased, leased.size);
      stream.write({ receivedMessages });
    }
  }

  function breakStream() {
    stream.emit("error", { code: grpc.status.UNAVAILABLE, details: "the service was unable to fulfill your request" });
    stream = null;
  }

  function streamingPull(call) {
    call.on("cancelled", () => {
      if (stream === call) stream = null;
    });
    call.once("data", ({ subscription, maxOutstandingMessages }) => {
      if (subscription !== SUBSCRIPTION) {
        return call.emit("error", { code: grpc.status.NOT_FOUND, details: "Resource not found" });
      }
      call.sendMetadata(new grpc.Metadata());
      stream = call;
      limit = Number(maxOutstandingMessages) || Infinity;
      deliver();
    });
  }

  const settling = (settle) => (call, reply) => {
    const { ackIds } = call.request;
    if (ackIds.join("").length > MAX_REQUEST_BYTES) return reply({ code: grpc.status.INVALID_ARGUMENT });
    for (const ackId of ackIds) {
      if (leased.has(ackId) && settle(leased.get(ackId), call.request)) leased.delete(ackId);
    }
    reply(null, {});
    deliver();
  };

  const server = new grpc.Server();
  server.addService(Subscriber.service, {
    streamingPull,
    acknowledge: settling((message) => fake.acked.push(`${message.data}`)),
    modifyAckDeadline: settling((message, { ackDeadlineSeconds }) => {
      if (ackDeadlineSeconds > 0) return false;
      waiting.push(message);
      return fake.nacked.push(`${message.data}`);
    }),
  });
  const port = await promisify(server.bindAsync).call(server, `${HOST}:0`, grpc.ServerCredentials.createInsecure());
  useGoogleFake("PUBSUB_EMULATOR_HOST", `${HOST}:${port}`);
  onTestFinished(() => server.forceShutdown());
  return fake;
}
