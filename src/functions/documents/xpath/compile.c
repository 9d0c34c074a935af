// A recursive descent over the characters, since what a word means depends on where it stands.
#include "functions/documents/xpath/xpath.h"
#include "types/scanner.h"

enum { MOST_PARTS = 2000 }; // which bounds every recursion over an expression

typedef struct {
    Arena *arena;
    Scanner in;
    size_t part_count;
    const char *problem; // the first; the rest of the text is then dropped
} Compiler;

#define ANY_NODE (~BIT(XML_CLOSE))

static void complain(Compiler *compiler, const char *problem) {
    if (!compiler->problem)
        compiler->problem = problem;
    compiler->in.next = compiler->in.end;
}

static void count_part(Compiler *compiler) {
    if (++compiler->part_count > MOST_PARTS)
        complain(compiler, "it is too long");
}

static XPath *new_part(Compiler *compiler, XPathKind kind, XPathType type, const XPath *input) {
    count_part(compiler);
    XPath *part = NEW(compiler->arena, XPath, kind, type);
    if (input)
        list_push(compiler->arena, &part->inputs, input);
    return part;
}

static const XPath *need_nodes(Compiler *compiler, const XPath *part) {
    if (part->type != XPATH_NODES)
        complain(compiler, "a value stands where nodes are needed");
    return part;
}

// ---- Tokens

static char peek(Compiler *compiler) {
    scan_spaces(&compiler->in);
    return scan_peek(&compiler->in);
}

static bool accept(Compiler *compiler, const char *token) {
    scan_spaces(&compiler->in);
    bool found = str_starts_with(scan_rest(&compiler->in), str_of(token));
    compiler->in.next += found ? strlen(token) : 0;
    return found;
}

static void expect(Compiler *compiler, const char *token) {
    if (!accept(compiler, token))
        complain(compiler, arena_printf(compiler->arena, "`%s` is missing", token));
}

static bool begins_name(char c) { return ascii_is_letter(c) || c == '_' || (uint8_t)c >= 0x80; }

// Empty if there is none.
static Str take_name(Compiler *compiler) {
    Scanner *in = &compiler->in;
    bool is_name = begins_name(peek(compiler));
    const char *start = in->next;
    for (char c; is_name && (c = scan_peek(in)); in->next++)
        if (!begins_name(c) && !ascii_is_digit(c) && c != '-' && c != '.')
            break;
    return (Str){start, (size_t)(in->next - start)};
}

static bool at_string(Compiler *compiler) {
    return peek(compiler) == '"' || peek(compiler) == '\'';
}

static Str take_string(Compiler *compiler) {
    char quote[] = {*compiler->in.next++, 0};
    Str rest = scan_rest(&compiler->in);
    const char *close = memchr(rest.data, *quote, rest.length);
    compiler->in.next = close ? close : compiler->in.end;
    expect(compiler, quote);
    return (Str){rest.data, close ? (size_t)(close - rest.data) : 0};
}

// ---- Paths

static const XPath *parse_expression(Compiler *compiler, int least_power);

static void parse_predicates(Compiler *compiler, XPath *part) {
    while (accept(compiler, "[")) {
        list_push(compiler->arena, &part->predicates, parse_expression(compiler, 0));
        expect(compiler, "]");
    }
}

static XPath *new_step(Compiler *compiler, const XPath *from, Axis axis) {
    XPath *step = new_part(compiler, PATH_STEP, XPATH_NODES, need_nodes(compiler, from));
    step->axis = axis;
    step->node_kinds = ANY_NODE;
    return step;
}

static Axis parse_axis(Compiler *compiler) {
    static const char *const names[] = {
        "child",     "attribute",         "self",   "descendant", "descendant-or-self",
        "following", "following-sibling", "parent", "ancestor",   "ancestor-or-self",
        "preceding", "preceding-sibling"};
    if (accept(compiler, "@"))
        return AXIS_ATTRIBUTE;
    Scanner start = compiler->in;
    Str name = take_name(compiler);
    if (!accept(compiler, "::")) {
        compiler->in = start;
        return AXIS_CHILD;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_equal(name, str_of(names[i])))
            return (Axis)i;
    complain(compiler, "an axis is unknown or not supported");
    return AXIS_CHILD;
}

// Zero unless the name is that of a type of node.
static uint64_t kinds_named(Str name) {
    return str_equal(name, STR("node"))                     ? ANY_NODE
           : str_equal(name, STR("text"))                   ? BIT(XML_TEXT)
           : str_equal(name, STR("comment"))                ? BIT(XML_COMMENT)
           : str_equal(name, STR("processing-instruction")) ? BIT(XML_INSTRUCTION)
                                                            : 0;
}

static void parse_node_test(Compiler *compiler, XPath *step) {
    step->node_kinds = BIT(step->axis == AXIS_ATTRIBUTE ? XML_ATTRIBUTE : XML_ELEMENT);
    if (accept(compiler, "*"))
        return;
    Str name = take_name(compiler);
    if (name.length == 0) {
        complain(compiler, "a name or a value is missing");
    } else if (scan_char(&compiler->in, ':')) { // Spark binds no prefix, so nothing matches one
        step->node_kinds = 0;
        if (!accept(compiler, "*") && take_name(compiler).length == 0)
            complain(compiler, "a name is missing after its prefix");
    } else if (kinds_named(name) && accept(compiler, "(")) {
        step->node_kinds = kinds_named(name);
        if (step->node_kinds == BIT(XML_INSTRUCTION) && at_string(compiler))
            step->text = take_string(compiler);
        expect(compiler, ")");
    } else {
        step->text = name;
    }
}

static const XPath *parse_step(Compiler *compiler, const XPath *from) {
    if (accept(compiler, ".."))
        return new_step(compiler, from, AXIS_PARENT);
    if (accept(compiler, "."))
        return new_step(compiler, from, AXIS_SELF);
    XPath *step = new_step(compiler, from, parse_axis(compiler));
    parse_node_test(compiler, step);
    parse_predicates(compiler, step);
    return step;
}

static const XPath *parse_further_steps(Compiler *compiler, const XPath *path) {
    while (accept(compiler, "/")) {
        if (scan_char(&compiler->in, '/'))
            path = new_step(compiler, path, AXIS_DESCENDANT_OR_SELF);
        path = parse_step(compiler, path);
    }
    return path;
}

static const XPath *parse_absolute_path(Compiler *compiler) {
    const XPath *root = new_part(compiler, PATH_ROOT, XPATH_NODES, NULL);
    Scanner start = compiler->in;
    expect(compiler, "/");
    char next = peek(compiler);
    if (!begins_name(next) && (next == 0 || !strchr("/.@*", next)))
        return root;
    compiler->in = start;
    return parse_further_steps(compiler, root);
}

// ---- Expressions

static XPath *parse_call(Compiler *compiler, Str name) {
    const XPathFunction *function = xpath_function_find(name);
    XPath *call = new_part(compiler, PATH_CALL, XPATH_STRING, NULL);
    if (!function) {
        complain(compiler,
                 arena_printf(compiler->arena, "the function `%.*s` is unknown or not supported",
                              STR_ARGUMENTS(name)));
        return call;
    }
    call->function = function;
    call->type = function->boolean ? XPATH_BOOLEAN : function->number ? XPATH_NUMBER : XPATH_STRING;
    if (peek(compiler) != ')')
        do
            list_push(compiler->arena, &call->inputs, parse_expression(compiler, 0));
        while (accept(compiler, ","));
    expect(compiler, ")");
    if (call->inputs.count < function->least_arguments ||
        call->inputs.count > function->most_arguments)
        complain(compiler, "a function has the wrong number of arguments");
    if (call->inputs.count == 0)
        list_push(compiler->arena, &call->inputs,
                  new_part(compiler, PATH_CONTEXT, XPATH_NODES, NULL));
    if (function->takes_nodes)
        need_nodes(compiler, call->inputs.items[0]);
    return call;
}

// NULL, with nothing consumed, where a path begins.
static const XPath *parse_primary(Compiler *compiler) {
    Scanner *in = &compiler->in;
    if (accept(compiler, "(")) {
        const XPath *inner = parse_expression(compiler, 0);
        expect(compiler, ")");
        return inner;
    }
    Scanner start = *in;
    if (at_string(compiler))
        return NEW(compiler->arena, XPath, PATH_LITERAL, XPATH_STRING,
                   .text = take_string(compiler));
    bool has_point = scan_char(in, '.');
    if (ascii_is_digit(scan_peek(in))) {
        while (ascii_is_digit(scan_peek(in)) || (!has_point && scan_peek(in) == '.'))
            has_point |= *in->next++ == '.';
        Str digits = {start.next, (size_t)(in->next - start.next)};
        return NEW(compiler->arena, XPath, PATH_LITERAL, XPATH_NUMBER,
                   .number = xpath_text_number(digits));
    }
    *in = start;
    Str name = take_name(compiler);
    if (name.length > 0 && !kinds_named(name) && accept(compiler, "("))
        return parse_call(compiler, name);
    *in = start;
    return NULL;
}

static const XPath *parse_path(Compiler *compiler) {
    if (peek(compiler) == '/')
        return parse_absolute_path(compiler);
    const XPath *path = parse_primary(compiler);
    if (!path) {
        path = parse_step(compiler, new_part(compiler, PATH_CONTEXT, XPATH_NODES, NULL));
    } else if (peek(compiler) == '[') {
        XPath *filter = new_part(compiler, PATH_FILTER, XPATH_NODES, need_nodes(compiler, path));
        parse_predicates(compiler, filter);
        path = filter;
    }
    return parse_further_steps(compiler, path);
}

enum { NEGATION_POWER = 7 };

static const struct Operator {
    const char *token;
    int power;
    XPathKind kind;
    XPathType type;
} operators[] = {
    {"or", 1, PATH_OR, XPATH_BOOLEAN},
    {"and", 2, PATH_AND, XPATH_BOOLEAN},
    {"=", 3, PATH_EQUAL, XPATH_BOOLEAN},
    {"!=", 3, PATH_NOT_EQUAL, XPATH_BOOLEAN},
    {"<=", 4, PATH_LESS_EQUAL, XPATH_BOOLEAN},
    {"<", 4, PATH_LESS, XPATH_BOOLEAN},
    {">=", 4, PATH_GREATER_EQUAL, XPATH_BOOLEAN},
    {">", 4, PATH_GREATER, XPATH_BOOLEAN},
    {"+", 5, PATH_ADD, XPATH_NUMBER},
    {"-", 5, PATH_SUBTRACT, XPATH_NUMBER},
    {"*", 6, PATH_MULTIPLY, XPATH_NUMBER},
    {"div", 6, PATH_DIVIDE, XPATH_NUMBER},
    {"mod", 6, PATH_MODULO, XPATH_NUMBER},
    {"|", NEGATION_POWER + 1, PATH_UNION, XPATH_NODES},
};

static const struct Operator *take_operator(Compiler *compiler, int least_power) {
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (operators[i].power >= least_power && accept(compiler, operators[i].token))
            return &operators[i];
    return NULL;
}

static const XPath *parse_expression(Compiler *compiler, int least_power) {
    count_part(compiler);
    const XPath *left = accept(compiler, "-") ? new_part(compiler, PATH_NEGATE, XPATH_NUMBER,
                                                         parse_expression(compiler, NEGATION_POWER))
                                              : parse_path(compiler);
    for (const struct Operator *found; (found = take_operator(compiler, least_power));) {
        XPath *both = new_part(compiler, found->kind, found->type, left);
        list_push(compiler->arena, &both->inputs, parse_expression(compiler, found->power + 1));
        if (found->kind == PATH_UNION)
            FOR_EACH (input, both->inputs)
                need_nodes(compiler, *input);
        left = both;
    }
    return left;
}

Status xpath_compile(Ctx *ctx, Str text, const XPath **out) {
    Compiler compiler = {ctx->arena, scanner_of(text)};
    *out = parse_expression(&compiler, 0);
    scan_spaces(&compiler.in);
    if (!scan_is_done(&compiler.in))
        complain(&compiler, "it goes on after its end");
    if (compiler.problem)
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "An XPath is invalid, since %s: '%.*s'",
                        compiler.problem, STR_ARGUMENTS(text));
    return OK;
}
