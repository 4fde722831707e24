// All that the host may call. The build derives the host's types from these declarations.
export * from "./exports/merging";
export * from "./exports/program";
export * from "./exports/sampling";
export * from "./exports/scanning";
