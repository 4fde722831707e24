export * from "../../kernel/abi.js";
