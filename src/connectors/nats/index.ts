export { type NatsSourceOptions, openNatsSource } from "./source.js";
