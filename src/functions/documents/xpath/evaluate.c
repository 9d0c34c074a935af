#include "functions/documents/xpath/xpath.h"
#include "types/number_text.h"

#include <math.h>
#include <stdlib.h>

// ---- Nodes

static void visit(Arena *arena, const XPath *step, const XmlNode *node, NodeSet *out) {
    if (step->node_kinds & BIT(node->kind) &&
        (!step->text.data || str_equal(step->text, xml_local_name(node->name))))
        list_push(arena, out, node);
}

// Every node from `first` up to `end`, but for attributes.
static void visit_range(Arena *arena, const XPath *step, const XmlNode *first, const XmlNode *end,
                        NodeSet *out) {
    for (const XmlNode *node = first; node < end; node++)
        if (node->kind != XML_ATTRIBUTE)
            visit(arena, step, node, out);
}

static void visit_siblings(Arena *arena, const XPath *step, const XmlNode *first, NodeSet *out) {
    for (const XmlNode *node = first; node->kind != XML_CLOSE; node += xml_node_count(node))
        visit(arena, step, node, out);
}

static void visit_preceding(const XPathRun *run, const XPath *step, const XmlNode *from,
                            NodeSet *out) {
    bool wants_siblings = step->axis == AXIS_PRECEDING_SIBLING;
    const XmlNode *limit = wants_siblings ? xml_parent(from) : run->document;
    for (const XmlNode *node = from; node > limit && --node > limit;) {
        if (wants_siblings && node->kind == XML_CLOSE)
            node = xml_parent(node);
        if (node->kind != XML_ATTRIBUTE && node + xml_node_count(node) <= from)
            visit(run->arena, step, node, out);
    }
}

// Adds the nodes that pass the step's test, nearest first.
static void walk_axis(const XPathRun *run, const XPath *step, const XmlNode *from, NodeSet *out) {
    Arena *arena = run->arena;
    Axis axis = step->axis;
    const XmlNode *after = from + xml_node_count(from);
    if (axis == AXIS_SELF || axis == AXIS_DESCENDANT_OR_SELF || axis == AXIS_ANCESTOR_OR_SELF)
        visit(arena, step, from, out);
    switch (axis) {
    case AXIS_SELF: break;
    case AXIS_CHILD:
        if (from->inner_count > 0)
            visit_siblings(arena, step, xml_content(from), out);
        break;
    case AXIS_ATTRIBUTE:
        for (const XmlNode *node = from + 1; node < after && node->kind == XML_ATTRIBUTE; node++)
            visit(arena, step, node, out);
        break;
    case AXIS_DESCENDANT:
    case AXIS_DESCENDANT_OR_SELF: visit_range(arena, step, from + 1, after, out); break;
    case AXIS_FOLLOWING:
        visit_range(arena, step, after, run->document + xml_node_count(run->document), out);
        break;
    case AXIS_FOLLOWING_SIBLING:
        if (from->kind != XML_ATTRIBUTE && from->kind != XML_DOCUMENT)
            visit_siblings(arena, step, after, out);
        break;
    case AXIS_PARENT:
    case AXIS_ANCESTOR:
    case AXIS_ANCESTOR_OR_SELF:
        for (const XmlNode *node = from; node != run->document;) {
            visit(arena, step, node = xml_parent(node), out);
            if (axis == AXIS_PARENT)
                break;
        }
        break;
    case AXIS_PRECEDING:
    case AXIS_PRECEDING_SIBLING: visit_preceding(run, step, from, out); break;
    }
}

// Thins out the nodes from `first` on.
static void apply_predicates(XPathRun *run, XPathList predicates, size_t first, NodeSet *nodes) {
    FOR_EACH (predicate, predicates) {
        size_t count = nodes->count - first;
        nodes->count = first;
        for (size_t i = 0; i < count; i++) {
            Focus focus = {run, nodes->items[first + i], (double)i + 1, (double)count};
            ArenaMark mark = arena_mark(run->arena);
            if ((*predicate)->type == XPATH_NUMBER
                    ? xpath_number(focus, *predicate) == focus.position
                    : xpath_boolean(focus, *predicate))
                nodes->items[nodes->count++] = focus.node;
            arena_rewind(run->arena, mark);
        }
    }
}

static int compare_places(const void *a, const void *b) {
    return COMPARE(*(const XmlNode *const *)a, *(const XmlNode *const *)b);
}

static NodeSet in_document_order(NodeSet nodes) {
    size_t sorted = 1;
    while (sorted < nodes.count && nodes.items[sorted - 1] < nodes.items[sorted])
        sorted++;
    if (sorted >= nodes.count)
        return nodes;
    qsort(nodes.items, nodes.count, sizeof *nodes.items, compare_places);
    size_t kept = 1;
    for (size_t i = 1; i < nodes.count; i++)
        if (nodes.items[i] != nodes.items[kept - 1])
            nodes.items[kept++] = nodes.items[i];
    nodes.count = kept;
    return nodes;
}

NodeSet xpath_nodes(Focus focus, const XPath *path) {
    XPathRun *run = focus.run;
    if (path->kind == PATH_ROOT || path->kind == PATH_CONTEXT)
        return LIST_OF(run->arena, NodeSet, path->kind == PATH_ROOT ? run->document : focus.node);
    NodeSet input = xpath_nodes(focus, path->inputs.items[0]), found = {0};
    if (path->kind != PATH_STEP) {
        if (path->kind == PATH_UNION)
            list_extend(run->arena, &input, xpath_nodes(focus, path->inputs.items[1]));
        apply_predicates(run, path->predicates, 0, &input);
        return in_document_order(input);
    }
    FOR_EACH (node, input) {
        if (run->status != OK || (run->status = check_limits(run->ctx)) != OK)
            return (NodeSet){0};
        size_t first = found.count;
        walk_axis(run, path, *node, &found);
        apply_predicates(run, path->predicates, first, &found);
    }
    return in_document_order(found);
}

// ---- Strings

Str xpath_node_text(Arena *arena, const XmlNode *node) {
    if (node->inner_count == 0)
        return node->text;
    Text text = {arena};
    for (size_t i = 1; i < node->inner_count; i++)
        if (node[i].kind == XML_TEXT)
            text_append(&text, node[i].text);
    return text_str(&text);
}

// With no exponent, and no point unless there is a fraction.
static Str number_text(Arena *arena, double value) {
    if (value == 0 || !isfinite(value))
        return str_of(value == 0     ? "0"
                      : isnan(value) ? "NaN"
                      : value > 0    ? "Infinity"
                                     : "-Infinity");
    ShortestDecimal shortest = double_shortest(value);
    size_t scale = (size_t)MAX(-shortest.exponent, 0);
    Text digits = {arena}, text = {arena};
    text_add_padded(&digits, shortest.digits, scale + 1);
    text_repeat(&digits, '0', (size_t)MAX(shortest.exponent, 0));
    text_add(&text, value < 0 ? "-" : "");
    text_append(&text, (Str){digits.data, digits.length - scale});
    text_add(&text, scale > 0 ? "." : "");
    text_append(&text, (Str){digits.data + digits.length - scale, scale});
    return text_str(&text);
}

Str xpath_string(Focus focus, const XPath *path) {
    switch (path->type) {
    case XPATH_BOOLEAN: return xpath_boolean(focus, path) ? STR("true") : STR("false");
    case XPATH_NUMBER: return number_text(focus.run->arena, xpath_number(focus, path));
    case XPATH_STRING:
        return path->function ? path->function->string(focus, path->inputs) : path->text;
    default: {
        NodeSet nodes = xpath_nodes(focus, path);
        return nodes.count > 0 ? xpath_node_text(focus.run->arena, nodes.items[0]) : STR("");
    }
    }
}

// ---- Numbers

double xpath_text_number(Str text) {
    text = str_trim_blanks(text);
    for (size_t i = 0; i < text.length; i++)
        if (!ascii_is_digit(text.data[i]) && text.data[i] != '.' && text.data[i] != '-')
            return NAN;
    double value;
    return double_parse(text, &value) ? value : NAN;
}

double xpath_number(Focus focus, const XPath *path) {
    if (path->type == XPATH_BOOLEAN)
        return xpath_boolean(focus, path);
    if (path->type != XPATH_NUMBER)
        return xpath_text_number(xpath_string(focus, path));
    if (path->kind == PATH_LITERAL || path->kind == PATH_CALL)
        return path->function ? path->function->number(focus, path->inputs) : path->number;
    double left = xpath_number(focus, path->inputs.items[0]);
    if (path->kind == PATH_NEGATE)
        return -left;
    double right = xpath_number(focus, path->inputs.items[1]);
    switch (path->kind) {
    case PATH_ADD: return left + right;
    case PATH_SUBTRACT: return left - right;
    case PATH_MULTIPLY: return left * right;
    case PATH_DIVIDE: return left / right;
    default: return fmod(left, right);
    }
}

// ---- Booleans

static bool numbers_compare(XPathKind kind, double a, double b) {
    switch (kind) {
    case PATH_EQUAL: return a == b;
    case PATH_NOT_EQUAL: return a != b;
    case PATH_LESS: return a < b;
    case PATH_LESS_EQUAL: return a <= b;
    case PATH_GREATER: return a > b;
    default: return a >= b;
    }
}

typedef struct {
    Str text;
    double number;
} Operand;

typedef LIST(Operand) OperandList;

// One for each node, or a single one.
static OperandList operands_of(Focus focus, const XPath *path, XPathType compared_as) {
    Arena *arena = focus.run->arena;
    if (compared_as == XPATH_BOOLEAN)
        return LIST_OF(arena, OperandList, {.number = xpath_boolean(focus, path)});
    if (path->type != XPATH_NODES)
        return compared_as == XPATH_STRING
                   ? LIST_OF(arena, OperandList, {xpath_string(focus, path)})
                   : LIST_OF(arena, OperandList, {.number = xpath_number(focus, path)});
    NodeSet nodes = xpath_nodes(focus, path);
    OperandList operands = {0};
    FOR_EACH (node, nodes) {
        Str text = xpath_node_text(arena, *node);
        list_push(arena, &operands,
                  (Operand){text, compared_as == XPATH_NUMBER ? xpath_text_number(text) : 0});
    }
    return operands;
}

// True if it holds for any pair.
static bool compare(Focus focus, XPathKind kind, const XPath *left, const XPath *right) {
    uint64_t types = BIT(left->type) | BIT(right->type);
    bool is_equality = kind == PATH_EQUAL || kind == PATH_NOT_EQUAL;
    XPathType type = types & BIT(XPATH_BOOLEAN) && (is_equality || types & BIT(XPATH_NODES))
                         ? XPATH_BOOLEAN
                     : is_equality && !(types & BIT(XPATH_NUMBER)) ? XPATH_STRING
                                                                   : XPATH_NUMBER;
    OperandList lefts = operands_of(focus, left, type), rights = operands_of(focus, right, type);
    FOR_EACH (a, lefts)
        FOR_EACH (b, rights)
            if (type == XPATH_STRING ? str_equal(a->text, b->text) == (kind == PATH_EQUAL)
                                     : numbers_compare(kind, a->number, b->number))
                return true;
    return false;
}

bool xpath_boolean(Focus focus, const XPath *path) {
    if (path->type == XPATH_NODES)
        return xpath_nodes(focus, path).count > 0;
    if (path->type == XPATH_STRING)
        return xpath_string(focus, path).length > 0;
    if (path->type == XPATH_NUMBER)
        return fabs(xpath_number(focus, path)) > 0;
    if (path->kind == PATH_CALL)
        return path->function->boolean(focus, path->inputs);
    const XPath *left = path->inputs.items[0], *right = path->inputs.items[1];
    switch (path->kind) {
    case PATH_OR: return xpath_boolean(focus, left) || xpath_boolean(focus, right);
    case PATH_AND: return xpath_boolean(focus, left) && xpath_boolean(focus, right);
    default: return compare(focus, path->kind, left, right);
    }
}
