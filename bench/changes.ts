export const config = { ".github/converge.yml": "checks: { graceSeconds: 0 }\n" };

export const tiny = (extension) => ({
  before: { [`src/greet.${extension}`]: 'greeting = "helo"\n' },
  after: { [`src/greet.${extension}`]: 'greeting = "hello"\n' },
});

/** Files that exist and each gain `lines` lines, so that every one is fetched and linted. */
export function changeOf(files, lines) {
  const opening = 'import { compute } from "./compute.js";\n';
  const added = (file) =>
    Array.from({ length: lines }, (_, line) => `export const value${line} = compute(${file}, ${line});\n`).join("");
  const side = (textOf) =>
    Object.fromEntries(Array.from({ length: files }, (_, file) => [`src/module${file}.ts`, textOf(file)]));
  return { before: side(() => opening), after: side((file) => opening + added(file)) };
}
