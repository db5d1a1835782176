import { behaviour } from "./queue-behaviour.js";

describe("in one process", () => behaviour(() => ({})));
