export { openPubSubSource, type PubSubSourceOptions } from "./source.js";
