export interface HtmlPage {
  status: number;
  html?: string;
  location?: string;
}

const escaped = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const page = (status: number, body: string): HtmlPage => ({
  status,
  html: `<!doctype html>
<html lang="en">
<title>Register Converge</title>
<body style="font: 1rem/1.5 system-ui; max-width: 40rem; margin: 4rem auto; padding: 0 1rem">
<h1>Register Converge</h1>
${body}
</body>
</html>
`,
});

export const problemPage = (status: number, problem: string): HtmlPage => page(status, `<p>${escaped(problem)}</p>`);

/** The browser posts the manifest, since GitHub needs the user's session. */
export const formPage = (action: string, manifest: object, delivery: string): HtmlPage =>
  page(
    200,
    `<p>GitHub will ask you to name the App, and then to choose its repositories.</p>
<p>${escaped(delivery)}</p>
<form method="post" action="${escaped(action)}">
<input type="hidden" name="manifest" value="${escaped(JSON.stringify(manifest))}">
<button>Register GitHub App</button>
</form>`,
  );
