import { parentPort } from "node:worker_threads";
import { runParser, type ParserJob } from "./parsers.js";

// A rejection ends the thread, and its parent gets the error.
parentPort?.on("message", (job: ParserJob) => void runParser(job).then((answer) => parentPort?.postMessage(answer)));
