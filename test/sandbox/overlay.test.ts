import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writePatch } from "../../src/sandbox/checkout.js";
import { scratchDir } from "../support/scratch.js";
import { folderOf } from "./support.js";

const files = { "a.txt": "old", "pkg/deep/only.py": "", "node_modules/dep/index.js": "" };
const listing = (dir) =>
  readdirSync(dir, { recursive: true })
    .filter((path) => !path.startsWith("node_modules"))
    .sort();
const write = (dir, overlay) => writePatch(dir, new Map(Object.entries(overlay)), ["node_modules"]);

test.each([
  ["adds a file in new folders", { "x/y/z": "" }, "a.txt pkg pkg/deep pkg/deep/only.py x x/y x/y/z"],
  ["deletes a file with the folders that it empties", { "pkg/deep/only.py": null }, "a.txt"],
  ["deletes a file that is not there", { "x/gone": null }, "a.txt pkg pkg/deep pkg/deep/only.py"],
  ["turns a file into a folder", { "a.txt/b": "", "a.txt": null, "pkg/deep/only.py": null }, "a.txt a.txt/b"],
  ["turns a folder into a file", { pkg: "", "pkg/deep/only.py": null }, "a.txt pkg"],
])("an overlay %s", (_, overlay, expected) => {
  const dir = folderOf(files);
  write(dir, overlay);
  expect(listing(dir).join(" ")).toBe(expected);
});

test.each([
  [{ "door/new": "" }],
  [{ "door/deeper/new": "" }],
  [{ dangling: "" }],
  [{ door: null }],
  [{ pkg: "" }],
  [{ pkg: null }],
  [{ "a.txt/b": "" }],
  [{ x: "", "x/y": "" }],
  [{ "sub/.git/config": "" }],
  [{ "node_modules/dep/index.js": null }],
  [{ "Node_Modules/new.js": "" }],
])("an overlay with %j writes nothing", (overlay) => {
  const [dir, outside] = [folderOf(files), scratchDir()];
  symlinkSync(outside, join(dir, "door"));
  symlinkSync(join(outside, "new"), join(dir, "dangling"));
  expect(() => write(dir, { "a.txt": "new", ...overlay })).toThrow("not a regular file inside");
  expect(readFileSync(join(dir, "a.txt"), "utf8")).toBe("old");
  expect(readdirSync(outside)).toEqual([]);
});
