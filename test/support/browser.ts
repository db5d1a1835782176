const unescaped = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

/** Loads a page. `submit()` presses its form's button, and `location` is where a redirect that was not followed points. */
export async function browse(url, options = {}) {
  const response = await fetch(url, options);
  const html = await response.text();
  const inputs = [...html.matchAll(/<input [^>]*name="(\w+)" value="([^"]*)"/g)];
  const fields = Object.fromEntries(inputs.map(([, name, value]) => [name, unescaped(value)]));
  function submit(more = {}) {
    const action = /<form [^>]*action="([^"]*)"/.exec(html)?.[1];
    if (!action) throw new Error(`${response.url} has no form: ${html}`);
    return browse(new URL(unescaped(action), response.url), {
      method: "POST",
      body: new URLSearchParams(fields),
      ...more,
    });
  }
  return { status: response.status, location: response.headers.get("location"), text: unescaped(html), fields, submit };
}
