import { generateKeyPairSync } from "node:crypto";
import { lookUp } from "../../src/models/look-up.js";
import { scrub } from "../oracles/support.js";
import { readerOf } from "../panel/harness.js";

const functions = Array.from({ length: 600 }, (_, n) => `def step_${n}(value):\n    return value + ${n}\n`).join("");
const texts = {
  "shop/cart.py":
    "class Cart:\n    def total(self):\n        return sum(self.prices)\n\n\nclass Order:\n    def total(self):\n        return 0\n",
  "shop/pay.py": "def pay(cart):\n    amount = cart.total()\n    charge(amount)\n",
  "shop/steps.py": functions,
  "init.lua": "local function greet(name)\n  print('Hello, ' .. name)\nend\n",
};
const tools = (reader = readerOf(texts), clean = async (text) => text) => ({ reader, budget: { scrub: clean } });
const served = async (request) => (await lookUp(tools(), [request])).text;

test.each([
  "Cart.total",
  "Cart::total()",
  "`Cart#total`",
  "shop.cart.Cart.total",
  "definition of Cart.total",
  "shop/cart.py:Cart.total",
  "./shop/cart.py::Cart.total",
  "Cart.total in shop/cart.py",
  "wrong/cart.py:Cart.total",
  "shop/cart.py:2-3",
  "shop/cart.py:3-2",
  "shop/cart.py#L2-L3",
  "shop/cart.py lines 2-3",
  " shop/cart.py:2-3 (the total) ",
])("%j brings the method with its body", async (request) => {
  expect(await served(request)).toContain("2     def total(self):\n3         return sum(self.prices)\n");
});

test("a name with two definitions brings both, and its callers", async () => {
  expect(await served("total()")).toMatch(/sum\(self.prices\)[^]*return 0[^]*shop\/pay.py, in pay/);
});

test.each(["callers of total", "references to `Cart.total`", "total usages"])(
  "%j names the caller",
  async (request) => {
    expect(await served(request)).toContain(
      "## shop/pay.py, in pay\n1 def pay(cart):\n2     amount = cart.total()\n3 ",
    );
  },
);

test("a line brings its function, and a range any part of a file", async () => {
  expect(await served("shop/steps.py:1000")).toContain("999 def step_499(value):\n1000 ");
  expect(await served("shop/steps.py:601-1200")).toMatch(/\n601 def step_300[^]*\n1200 +return value \+ 599\n/);
  expect(await served("shop/steps.py:5000-5010")).toContain("(the file has 1200 lines)");
});

test("a large file gives what fits, and says how to get the rest", async () => {
  const [, last, next] =
    /\n(\d+) .*\n\(for the rest, ask for shop\/steps.py:(\d+)-1200, or a part of it: step_\d+ \d+-\d+/.exec(
      await served("shop/steps.py"),
    );
  expect(Number(next)).toBe(Number(last) + 1);
});

test("a language with no parser, plain text and an unknown name each get an answer", async () => {
  expect(await served("greet")).toContain("1 local function greet(name)\n2   print");
  expect(await served("Hello, ")).toContain("## init.lua");
  expect(await served("shop/pay.py:refund")).toContain("not found in this file, which defines: pay 1-3");
  expect(await served("no/such.py:1-9")).toContain("no readable file");
});

test("no line is served twice", async () => {
  const shown = new Set(["shop/cart.py:2"]);
  const { text } = await lookUp(tools(), ["shop/cart.py:1-3", "Cart.total"], shown);
  expect([text.match(/self.prices/g).length, /\n2 +def total/.test(text), shown.has("shop/cart.py:3")]).toEqual([
    1,
    false,
    true,
  ]);
});

test("a range that starts inside a private key shows none of it, and keeps the later lines' numbers", async () => {
  const key = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs1", format: "pem" });
  const lines = `KEY = """\n${key}"""\nafter = 1`.split("\n");
  const { text } = await lookUp(tools(readerOf({ "a.py": lines.join("\n") }), scrub), ["a.py:5-99"]);
  expect(lines.slice(4, -3).filter((line) => text.includes(line))).toEqual([]);
  expect(text).toContain(`${lines.length} after = 1`);
});

test("a search that fails leaves the other requests served", async () => {
  const reader = { ...readerOf(texts), usesOf: () => Promise.reject(new Error("too large")) };
  const { text, complete } = await lookUp(tools(reader), ["total", "shop/pay.py:pay"]);
  expect([complete, text]).toEqual([false, expect.stringMatching(/\(unavailable\)[^]*charge\(amount\)/)]);
});
