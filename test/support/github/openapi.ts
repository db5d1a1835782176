import { Ajv } from "ajv";
import { follow, lazy, publishedJson } from "./published.js";

const description = publishedJson("openapi/generated/api.github.com.json");
const options = { strict: false, validateFormats: false, validateSchema: false };
const forBodies = lazy(() => new Ajv(options));
const forParameters = lazy(() => new Ajv({ ...options, coerceTypes: true }));

/** Inlines references, and drops the untyped `nullable` that OpenAPI allows and ajv does not. */
function inline(reference) {
  const node = follow(description(), reference);
  if (Array.isArray(node)) return node.map(inline);
  if (!node || typeof node !== "object") return node;
  const entries = Object.entries(node).filter(([key]) => key !== "nullable" || node.type);
  return Object.fromEntries(entries.map(([key, value]) => [key, inline(value)]));
}

function compile(operation) {
  const parameters = inline(operation.parameters ?? []);
  const body = inline(operation.requestBody?.content["application/json"]?.schema);
  const schema = {
    type: "object",
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  };
  return { parameters: forParameters().compile(schema), body: body && forBodies().compile(body) };
}

function route(template, method, operation) {
  const names = [];
  const source = template.replaceAll(".", "\\.").replace(/\{([^}]+)\}/g, (_, name) => {
    names.push(name);
    return ["path", "ref", "branch", "basehead"].includes(name) ? "(.*)" : "([^/]+)";
  });
  return {
    id: operation.operationId,
    method: method.toUpperCase(),
    names,
    // A quick test that rules most routes out.
    word: template.split(/\{[^}]+\}/).findLast(Boolean),
    pattern: new RegExp(`^${source}$`),
    literals: template.replace(/\{[^}]+\}/g, "").length,
    validators: lazy(() => compile(operation)),
  };
}

// The most literal route wins, so `/commits/{ref}/statuses` is not read as a ref with a slash in it.
const routes = lazy(() =>
  Object.entries(description().paths)
    .flatMap(([template, methods]) =>
      Object.entries(methods).map(([method, operation]) => route(template, method, operation)),
    )
    .sort((a, b) => b.literals - a.literals),
);

export function findRoute(method, target) {
  // Octokit drops the last slash when it asks for the root folder.
  const path = target.replace(/^\/repos\/[^/]+\/[^/]+\/(contents|tarball)$/, "$&/");
  const match = routes().find(
    (route) => route.method === method && path.includes(route.word) && route.pattern.test(path),
  );
  if (!match) return undefined;
  const values = match.pattern.exec(path).slice(1).map(decodeURIComponent);
  return { ...match, params: Object.fromEntries(match.names.map((name, index) => [name, values[index]])) };
}

function unknownKeys(schema, value) {
  if (Array.isArray(value)) return value.flatMap((item) => unknownKeys(schema?.items, item));
  if (!schema?.properties || !value || typeof value !== "object") return [];
  return Object.keys(value).flatMap((key) =>
    key in schema.properties ? unknownKeys(schema.properties[key], value[key]) : key,
  );
}

/** `errors` are what GitHub refuses. It ignores `unknown` keys, which are still the caller's mistake. */
export function checkRequest(route, query, body) {
  const validators = route.validators();
  const params = { ...query, ...route.params };
  const checks = [[validators.parameters, params], ...(validators.body ? [[validators.body, body ?? {}]] : [])];
  return {
    params,
    errors: checks.flatMap(([validate, value]) => (validate(value) ? [] : forBodies().errorsText(validate.errors))),
    unknown: checks.flatMap(([validate, value]) => unknownKeys(validate.schema, value)),
  };
}
