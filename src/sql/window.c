// OVER and WINDOW.
#include "base/hash.h"
#include "base/thread.h"
#include "sql/grammar.h"

// A definition, or the name of another window.
typedef struct {
    const SpecWindow *window;
    const char *name;
    const Token *start;
} WindowSpec;

// Whether it is made of literals, casts and operators, which is all that Spark takes in a frame.
static bool is_constant(const SpecExpr *expr) {
    bool is_operator = expr->kind == SPEC_EXPR_CALL && expr->call.is_operator;
    if (!is_operator && expr->kind != SPEC_EXPR_CAST)
        return expr->kind == SPEC_EXPR_LITERAL;
    FOR_EACH (input, expr->inputs)
        if (stack_is_low() || !is_constant(*input))
            return false;
    return true;
}

static SpecBound parse_bound(Parser *parser) {
    if (take(parser, "UNBOUNDED PRECEDING"))
        return (SpecBound){SPEC_BOUND_UNBOUNDED_PRECEDING};
    if (take(parser, "UNBOUNDED FOLLOWING"))
        return (SpecBound){SPEC_BOUND_UNBOUNDED_FOLLOWING};
    if (take(parser, "CURRENT ROW"))
        return (SpecBound){SPEC_BOUND_CURRENT_ROW};
    const Token *start = parser->token;
    SpecBound bound = {.offset = parse_expression(parser)};
    if (!is_constant(bound.offset))
        reject(parser, start, E_UNNAMED, "The bound of a window frame must be a literal.");
    bound.kind = at(parser, "PRECEDING") ? SPEC_BOUND_PRECEDING : SPEC_BOUND_FOLLOWING;
    expect(parser, "PRECEDING", "FOLLOWING");
    return bound;
}

static void parse_frame(Parser *parser, SpecWindow *window) {
    window->has_frame = true;
    window->is_range = token_is(advance(parser), "RANGE");
    bool has_end = take(parser, "BETWEEN");
    window->start = parse_bound(parser);
    window->end.kind = SPEC_BOUND_CURRENT_ROW;
    if (has_end) {
        expect(parser, "AND");
        window->end = parse_bound(parser);
    }
}

static WindowSpec parse_window(Parser *parser) {
    WindowSpec spec = {.start = parser->token};
    if (!take(parser, "(")) {
        spec.name = parse_identifier(parser);
        return spec;
    }
    if (at(parser, "IDENTIFIER (") ||
        (is_identifier(parser, parser->token) && ahead(parser, 1, ")"))) {
        spec.name = parse_identifier(parser);
        expect(parser, ")");
        return spec;
    }
    SpecWindow *window = NEW_ARRAY(parser->arena, SpecWindow, 1);
    bool is_clustered = at(parser, "CLUSTER BY");
    if (take(parser, "PARTITION BY", "DISTRIBUTE BY", "CLUSTER BY"))
        window->partition = parse_list(parser, parse_expression);
    if (!is_clustered && take(parser, "ORDER BY", "SORT BY"))
        window->order = parse_list(parser, parse_sort_key);
    if (at(parser, "ROWS", "RANGE"))
        parse_frame(parser, window);
    expect(parser, ")");
    spec.window = window;
    return spec;
}

SpecExpr *parse_over(Parser *parser, const Token *start, SpecExpr *call) {
    SpecExpr *over = spec_expr_unary(parser->arena, SPEC_EXPR_WINDOW, call);
    WindowSpec spec = parse_window(parser);
    over->window = spec.window;
    if (spec.name)
        list_push(parser->arena, &parser->window_uses, (WindowUse){over, spec.name, start});
    return expr_since(parser, start, over);
}

// A window may be defined as the name of another, but only of one that is spelled out.
static const SpecWindow *window_named(Parser *parser, const Map *specs, const WindowSpec *spec) {
    if (spec->window)
        return spec->window;
    const WindowSpec *other = map_get(specs, str_of(spec->name));
    if (!other)
        reject(parser, spec->start, E_INVALID_SQL_SYNTAX__UNRESOLVED_WINDOW_REFERENCE,
               "There is no window `%s`.", spec->name);
    else if (!other->window)
        reject(parser, spec->start, E_INVALID_SQL_SYNTAX__INVALID_WINDOW_REFERENCE,
               "The window `%s` is itself only the name of another.", spec->name);
    return other ? other->window : NULL;
}

void parse_optional_windows(Parser *parser, size_t first_use) {
    if (!take(parser, "WINDOW"))
        return;
    Map specs = {parser->arena};
    LIST(WindowSpec *) defined = {0};
    do {
        const Token *start = parser->token;
        const char *name = parse_identifier(parser);
        expect(parser, "AS");
        WindowSpec spec = parse_window(parser);
        void **slot = map_slot(&specs, str_of(name));
        if (*slot)
            reject(parser, start, E_INVALID_SQL_SYNTAX__REPETITIVE_WINDOW_DEFINITION,
                   "The window `%s` is defined twice.", name);
        *slot = arena_copy(parser->arena, &spec, sizeof spec);
        list_push(parser->arena, &defined, *slot);
    } while (take(parser, ","));
    FOR_EACH (spec, defined)
        window_named(parser, &specs, *spec); // an unused one must be right too

    size_t kept = first_use;
    for (size_t i = first_use; i < parser->window_uses.count; i++) {
        WindowUse use = parser->window_uses.items[i];
        const WindowSpec *spec = map_get(&specs, str_of(use.name));
        if (spec)
            use.expr->window = window_named(parser, &specs, spec);
        else
            parser->window_uses.items[kept++] = use;
    }
    parser->window_uses.count = kept;
}

void reject_undefined_windows(Parser *parser, size_t first_use) {
    if (parser->window_uses.count == first_use)
        return;
    WindowUse use = parser->window_uses.items[first_use];
    succeeded(parser, use.start,
              raise_as(parser->ctx, EXCEPTION_ANALYSIS, E_MISSING_WINDOW_SPECIFICATION,
                       "No WINDOW clause defines `%s`.", use.name));
    parser->window_uses.count = first_use;
}
