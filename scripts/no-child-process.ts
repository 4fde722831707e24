// In the command's bundle, this stands for node:child_process. Commander loads that to run subcommands that are other
// programs. millrace has none, and loading it and the network modules behind it would add a tenth to a small job's time.
export {};
