import type { Node } from "@vscode/tree-sitter-wasm";

// Turns a syntax tree into an outline. The grammars name their nodes much alike, so one table serves them all.

export interface Definition {
  /** Empty for a callback. */
  name: string;
  kind: "function" | "type" | "value";
  /** The class or other type that it is a member of. */
  owner?: string;
  /** It lies inside a function. */
  isLocal: boolean;
  /** A prototype, or a method of an interface. */
  isBodiless: boolean;
  /** Its first line, with any decorators; the line with its name; the last line before its body; and its last line. */
  start: number;
  line: number;
  headerEnd: number;
  end: number;
}

const nodeTypes = {
  function: `function_declaration generator_function_declaration function_definition function_item function_signature
    function_signature_item method_definition method_declaration method_signature abstract_method_signature method_elem
    constructor_declaration method singleton_method local_function_statement macro_definition preproc_function_def
    arrow_function function_expression generator_function func_literal anonymous_function do_block`,
  type: `class_declaration abstract_class_declaration class_definition class module interface_declaration
    type_alias_declaration enum_declaration struct_item enum_item union_item trait_item impl_item type_item type_spec
    type_alias struct_specifier class_specifier enum_specifier union_specifier type_definition alias_declaration
    record_declaration struct_declaration trait_declaration`,
  value: `variable_declarator public_field_definition field_definition property_signature const_item static_item
    const_spec var_spec preproc_def assignment declaration field_declaration property_declaration enumerator
    enum_variant const_element variable_assignment`,
};
const kinds = new Map(
  (["function", "type", "value"] as const).flatMap((kind) => nodeTypes[kind].split(/\s+/).map((type) => [type, kind])),
);

/** A function written as a value has the name of what it is assigned to. */
const holders = /^(variable_declarator|(public_)?field_definition|pair|assignment_expression)$/;
const literals = /^(arrow_function|function_expression|generator_function|func_literal|anonymous_function|do_block)$/;
const nameFields = ["name", "declarator", "left", "key", "property", "type"];

function nameNode(node: Node): Node | undefined {
  if (node.namedChildCount === 0) return node;
  for (const field of nameFields) {
    const child = node.childForFieldName(field);
    if (child) return nameNode(child);
  }
  const inner = /_declarator$|^(pointer_type|const_element|destructor_name)$/.test(node.type) && node.firstNamedChild;
  return inner ? nameNode(inner) : undefined;
}

/** Go's receiver and C++'s `Owner::` name the owner of a method that is written outside it. */
function statedOwner(node: Node, name: Node | undefined): string | undefined {
  const receiver = node.childForFieldName("receiver")?.firstNamedChild?.childForFieldName("type");
  const scope = receiver ?? (name?.parent?.type === "qualified_identifier" ? name.parent.firstNamedChild : undefined);
  return scope?.text.match(/\w+/)?.[0];
}

/** C's directives end with their line break. */
const lastLine = ({ endPosition: { row, column } }: Node) => (column === 0 ? row : row + 1);

export function outline(root: Node): Definition[] {
  const definitions: Definition[] = [];
  const open: { definition: Definition; endIndex: number }[] = [];
  for (const node of root.descendantsOfType([...kinds.keys()])) {
    if (!node?.isNamed || node.id === root.id) continue;
    while ((open.at(-1)?.endIndex ?? Infinity) <= node.startIndex) open.pop();
    const around = open.at(-1)?.definition;
    const isLocal = Boolean(around && (around.isLocal || around.kind === "function"));
    const kind = kinds.get(node.type) ?? "value";
    if (kind === "value" && isLocal) continue;
    const body = node.childForFieldName("body");
    // `struct name` with no body only uses the type.
    if (!body && node.type.endsWith("_specifier")) continue;

    const isLiteral = literals.test(node.type);
    const parent = isLiteral || node.type.endsWith("_definition") ? node.parent : undefined;
    const holder = isLiteral && parent && holders.test(parent.type) ? parent : undefined;
    const name = isLiteral && !holder ? undefined : nameNode(holder ?? node);
    const whole = holder ?? (parent?.type === "decorated_definition" ? parent : node);
    const isPrototype = kind === "value" && name?.parent?.type === "function_declarator";
    const line = (name ?? node).startPosition.row + 1;
    const definition: Definition = {
      name: name?.text.match(/^[#$]?([\w$]{1,100})[?!=]?$/)?.[1] ?? "",
      kind: isPrototype ? "function" : kind,
      owner: statedOwner(node, name) ?? open.findLast((it) => it.definition.kind === "type")?.definition.name,
      isLocal,
      isBodiless: isPrototype || (!body && /signature|^method_(elem|declaration)$/.test(node.type)),
      start: whole.startPosition.row + 1,
      line,
      headerEnd: Math.max(line, body?.previousSibling ? lastLine(body.previousSibling) : line),
      end: lastLine(whole),
    };
    // The holder was listed as a value just before.
    if (holder && around?.kind === "value" && around.line === line && around === definitions.at(-1)) definitions.pop();
    definitions.push(definition);
    open.push({ definition, endIndex: node.endIndex });
  }
  return definitions;
}
