export { openPostgresSink, type PostgresSinkOptions } from "./sink.js";
