import fc from "fast-check";
import { marked } from "marked";
import { commandLines } from "../../src/core/command.js";
import { cell, code, fence, inline, plain, prose } from "../../src/text/escape.js";

const pieces = [
  ...[
    "@bob",
    "#12",
    "![x](http://e.test/x.png)",
    "[x](http://e.test)",
    "http://e.test",
    "www.e.test",
    "a@e.test",
    "<img src=x>",
    "&#64;bob",
  ],
  ...[
    "<!-- converge:ledger x -->",
    "</details>",
    "`",
    "``",
    "```",
    "\n```\n",
    "~~~",
    "\\",
    "|",
    "*",
    "# ",
    "- ",
    "1. ",
    "> ",
    "===",
    " ",
    "\n",
    "\r",
  ],
  ...[
    "\n/converge approve x",
    "\n::error::x",
    "##[error]",
    "\x1b[2J",
    "\x1b]8;;http://e.test\x07",
    "\x9b31m",
    "\u202e",
    "word",
  ],
];
const hostile = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(""));
const holds = (check) => fc.assert(fc.property(hostile, check), { seed: 5, numRuns: 2000 });

const tagsIn = (markdown) => [...marked.parse(markdown).matchAll(/<(\w+|!--)/g)].map(([, tag]) => tag);
const liveText = (markdown) => marked.parse(markdown).replace(/<code>[^]*?<\/code>/g, "");

test.each([
  ["inline", inline],
  ["prose", prose],
  ["code", code],
])("%s leaves no link, image, HTML, mention, mark or command", (_, render) => {
  holds((text) => {
    const markdown = render(text);
    expect(tagsIn(markdown).filter((tag) => !["p", "code", "pre"].includes(tag))).toEqual([]);
    expect(liveText(markdown)).not.toMatch(/@\w|(?<!&)#\d/);
    expect([markdown.includes("<!--"), commandLines(markdown)]).toEqual([false, []]);
  });
});

test("text stays inside its table cell", () => {
  holds((text) => {
    const table = `| a | b |\n|---|---|\n| ${cell(inline(text))} | end |`;
    expect(marked.lexer(table)[0].rows.map((row) => row[1].text)).toEqual(["end"]);
  });
});

test("a fence keeps its content exact, and its content cannot close it", () => {
  holds((raw) => {
    const text = `${raw.replaceAll("\r", "")}\nend`;
    expect([...marked.lexer(fence(text, "suggestion"))]).toMatchObject([{ type: "code", lang: "suggestion", text }]);
  });
});

test("plain text holds no escape and no workflow command", () => {
  holds((text) => {
    expect(plain(text)).not.toMatch(/(?![\n\t])\p{Cc}|\u202e|^\s*::|##\[/mu);
  });
});

test("ordinary text reads as it was written", () => {
  expect(marked.parse(inline("Use `a < b`, not a_b * 2 & <T>"))).toBe(
    "<p>Use <code>a &lt; b</code>, not a_b * 2 &amp; &lt;T&gt;</p>\n",
  );
});
