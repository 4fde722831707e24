import { FILE_COMMANDS, runProgram } from "./program.js";

runProgram(FILE_COMMANDS);
