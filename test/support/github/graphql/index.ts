import { buildSchema, execute, getNamedType, getOperationAST, parse, validate, valueFromASTUntyped } from "graphql";
import { authorize } from "../auth.js";
import { ApiError } from "../errors.js";
import { lazy, readPublished } from "../published.js";
import { root } from "./root.js";

const MAX_NODES = 500_000;
const PAGING = ["first", "last", "after", "before"];
const schema = lazy(() =>
  buildSchema(readPublished("graphql-schema/schema.graphql"), { assumeValid: true, noLocation: true }),
);

const documents = new Map();
function compile(query) {
  if (!documents.has(query)) {
    try {
      const document = parse(query);
      documents.set(query, { document, errors: validate(schema(), document) });
    } catch (error) {
      documents.set(query, { errors: [error] });
    }
  }
  return documents.get(query);
}

/** The most nodes a query could return. GitHub works this out before it runs anything. */
function nodeCount(document, node, variables) {
  const selections = node.selectionSet?.selections ?? [];
  const counts = selections.map((selection) => {
    const isFragment = ({ kind, name }) => kind === "FragmentDefinition" && name.value === selection.name.value;
    const inner = selection.kind === "FragmentSpread" ? document.definitions.find(isFragment) : selection;
    const limit = selection.arguments?.find(({ name }) => ["first", "last"].includes(name.value));
    const size = limit && valueFromASTUntyped(limit.value, variables);
    const below = nodeCount(document, inner, variables);
    return size ? size * (1 + below) : below;
  });
  return counts.reduce((sum, count) => sum + count, 0);
}

/** `list` is an array of nodes, or `{ items, shape, ...fields }` to shape one page only or override a field. */
function connection(list, { first, last, after, before }, name) {
  if (Math.max(first ?? 0, last ?? 0) > 100)
    throw new Error(
      `Requesting ${first ?? last} records on the \`${name}\` connection exceeds the limit of 100 records.`,
    );
  if (first && last)
    throw new Error(`Passing both \`first\` and \`last\` to paginate the \`${name}\` connection is not supported.`);
  const { items, shape = (item) => item, ...fields } = Array.isArray(list) ? { items: list } : list;
  const cursor = (index) => Buffer.from(`cursor:${index}`).toString("base64");
  function position(text) {
    const index = /^cursor:(\d+)$/.exec(Buffer.from(text, "base64").toString())?.[1];
    if (!index) throw new Error(`\`${text}\` does not appear to be a valid cursor.`);
    return Number(index);
  }

  let start = after ? position(after) + 1 : 0;
  let end = before ? position(before) : items.length;
  if (first != null) end = Math.min(end, start + first);
  if (last != null) start = Math.max(start, end - last);
  function nodes() {
    if (first == null && last == null)
      throw new Error(
        `You must provide a \`first\` or \`last\` value to properly paginate the \`${name}\` connection.`,
      );
    return items.slice(start, end).map((item) => shape(item));
  }
  return {
    totalCount: items.length,
    nodes,
    edges: () => nodes().map((node, index) => ({ node, cursor: cursor(start + index) })),
    pageInfo: {
      hasNextPage: end < items.length,
      hasPreviousPage: start > 0,
      startCursor: end > start ? cursor(start) : null,
      endCursor: end > start ? cursor(end - 1) : null,
    },
    ...fields,
  };
}

/** A field that is missing here, or an argument that nothing reads, must not pass for an answer. */
function resolveField(source, args, _context, { fieldName, fieldNodes, parentType, returnType }) {
  const missing = (what) => new Error(`${parentType.name}.${fieldName}${what} is not implemented by the local GitHub`);
  if (!(fieldName in source)) throw missing("");
  const unread = new Set(
    fieldNodes[0].arguments.map(({ name }) => name.value).filter((name) => !PAGING.includes(name)),
  );
  const watched = new Proxy(args, { get: (_, key) => (unread.delete(key), args[key]) });
  const value = typeof source[fieldName] === "function" ? source[fieldName](watched) : source[fieldName];
  if (unread.size) throw missing(`(${[...unread]})`);
  return value && getNamedType(returnType).name.endsWith("Connection") ? connection(value, args, fieldName) : value;
}

export function prepareGraphql(state, auth, { body }, violate) {
  const { query = "", variables, operationName } = body ?? {};
  const { document, errors } = compile(query);
  const definition = document && getOperationAST(document, operationName);
  const write = definition?.operation === "mutation";

  function present({ message, path, locations, originalError }) {
    if (!(originalError instanceof ApiError)) violate(message);
    return { type: originalError?.type, path, locations, message };
  }

  function perform() {
    if (auth.kind === "anonymous") throw new ApiError(401, "This endpoint requires you to be authenticated.");
    authorize({ state, auth }, "metadata:read");
    if (errors.length) return { body: { errors: errors.map(present) } };
    const nodes = nodeCount(document, definition, variables);
    if (nodes > MAX_NODES) {
      const message = `This query requests up to ${nodes} possible nodes which exceeds the maximum limit of 500,000.`;
      return { body: { errors: [{ ...present({ message }), type: "MAX_NODE_LIMIT_EXCEEDED" }] } };
    }
    const result = execute({
      schema: schema(),
      document,
      operationName,
      variableValues: variables,
      rootValue: root({ state, auth }),
      fieldResolver: resolveField,
    });
    return { body: { data: result.data, errors: result.errors?.map(present) } };
  }

  return { operation: write ? definition.selectionSet.selections[0].name?.value : "graphql", write, perform };
}
