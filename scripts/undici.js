// Stands in for undici in the Action's bundle. GitHub's toolkit needs it only behind a proxy, and it is slow to load.

export class ProxyAgent {
  constructor(settings) {
    this.settings = settings;
  }
}

export async function fetch(url, { dispatcher: proxy, ...options }) {
  if (!proxy) return globalThis.fetch(url, options);
  const { default: undici } = await import("../node_modules/undici/index.js");
  proxy.agent ??= new undici.ProxyAgent(proxy.settings);
  return undici.fetch(url, { ...options, dispatcher: proxy.agent });
}
