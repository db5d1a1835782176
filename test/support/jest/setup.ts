import { endFile, endTest } from "../scratch.js";

afterEach(endTest);
afterAll(endFile);
