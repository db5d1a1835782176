import { describeWith } from "../tools.js";
import { behaviour } from "./queue-behaviour.js";
import { startRedis } from "./setup.js";

describeWith("redis-server")("on Redis", () => behaviour(async () => ({ REDIS_URL: (await startRedis()).url })));
