// The kernel's interface. src/records/kernel/exports.ts declares the same functions for the host.
export * from "./exports/aggregate";
export * from "./exports/filter";
export * from "./exports/order";
export * from "./exports/records";
export * from "./exports/sort";
