// LIKE and ILIKE. A pattern is cut at each % into pieces: the first must start the text, the last
// must end it, and the others are found in order, each as early as it can be.
#include "functions/strings/common.h"
#include "functions/strings/find.h"
#include "functions/strings/letter_case.h"

// Stands for _ in a piece. No valid text holds this byte.
static const char ANY_CHARACTER = '\xff';

typedef struct {
    Str text;
    bool has_wildcard;
} Piece;

typedef struct {
    LIST(Piece) pieces; // one more than there are %s, a run of them counting once
} LikePattern;

// ---- Compiling

static Status raise_bad_escape(Ctx *ctx, Str pattern, bool at_end) {
    return raise_error(
        ctx, at_end ? E_INVALID_FORMAT__ESC_AT_THE_END : E_INVALID_FORMAT__ESC_IN_THE_MIDDLE,
        "In the pattern '%.*s', the escape character must be followed by %%, _ or "
        "itself.",
        STR_ARGUMENTS(pattern));
}

static Status like_compile(Ctx *ctx, Arena *arena, Str source, Str escape, LikePattern *out) {
    Str rest = utf8_make_valid(arena, source);
    char *end = arena_bytes(arena, rest.length + 1);
    Piece piece = {{end}};
    *out = (LikePattern){0};
    while (rest.length > 0) {
        Str character = take_character(&rest);
        if (str_equal(character, escape)) {
            if (rest.length == 0)
                return raise_bad_escape(ctx, source, true);
            character = take_character(&rest);
            if (*character.data != '%' && *character.data != '_' && !str_equal(character, escape))
                return raise_bad_escape(ctx, source, false);
        } else if (*character.data == '%') {
            if (piece.text.length > 0 || out->pieces.count == 0)
                list_push(arena, &out->pieces, piece);
            piece = (Piece){{end}};
            continue;
        } else if (*character.data == '_') {
            character = (Str){&ANY_CHARACTER, 1};
            piece.has_wildcard = true;
        }
        end = copy_str(end, character);
        piece.text.length += character.length;
    }
    list_push(arena, &out->pieces, piece);
    return OK;
}

// ---- Matching one text. Each `take_` removes what the piece matched, and all that it passed.

static bool take_from_start(Str *text, Str piece) {
    size_t at = 0;
    for (size_t i = 0; i < piece.length; i++) {
        if (at == text->length)
            return false;
        if (piece.data[i] == ANY_CHARACTER)
            at = utf8_step(*text, at);
        else if (piece.data[i] != text->data[at++])
            return false;
    }
    *text = str_from(*text, at);
    return true;
}

static bool take_from_end(Str *text, Str piece) {
    size_t end = text->length;
    for (size_t i = piece.length; i-- > 0;) {
        if (end == 0)
            return false;
        if (piece.data[i] == ANY_CHARACTER)
            end = utf8_step_back(*text, end);
        else if (piece.data[i] != text->data[--end])
            return false;
    }
    text->length = end;
    return true;
}

static bool take_first_match(Str *text, const Piece *piece) {
    if (!piece->has_wildcard) {
        size_t at = str_find(*text, piece->text);
        if (at != NOT_FOUND)
            *text = str_from(*text, at + piece->text.length);
        return at != NOT_FOUND;
    }
    for (; text->length > 0; take_character(text))
        if (take_from_start(text, piece->text))
            return true;
    return false;
}

static bool like_match(const LikePattern *pattern, Str text) {
    const Piece *first = pattern->pieces.items, *last = first + pattern->pieces.count - 1;
    if (!take_from_start(&text, first->text))
        return false;
    if (first == last)
        return text.length == 0;
    if (!take_from_end(&text, last->text))
        return false;
    for (const Piece *piece = first + 1; piece < last; piece++)
        if (!take_first_match(&text, piece))
            return false;
    return true;
}

// ---- Matching a column: a quick test of one literal, then the whole pattern on the rows that pass

static Str literal_start(Str piece) {
    const char *wildcard = memchr(piece.data, ANY_CHARACTER, piece.length);
    return wildcard ? (Str){piece.data, (size_t)(wildcard - piece.data)} : piece;
}

static Str longest_literal(const LikePattern *pattern) {
    Str longest = STR("");
    FOR_EACH (piece, pattern->pieces)
        for (size_t at = 0; at < piece->text.length; at++) {
            Str literal = literal_start(str_from(piece->text, at));
            if (literal.length > longest.length)
                longest = literal;
            at += literal.length;
        }
    return longest;
}

// Returns whether that settles it.
static bool like_screen(const LikePattern *pattern, const View *views, size_t count,
                        uint8_t *found) {
    size_t piece_count = pattern->pieces.count;
    const Piece *first = pattern->pieces.items, *last = first + piece_count - 1;
    Str prefix = literal_start(first->text);
    if (prefix.length > 0) {
        views_start_with(views, count, prefix, found);
        return piece_count == 2 && !first->has_wildcard && last->text.length == 0;
    }
    if (last->text.length > 0 && !last->has_wildcard) {
        views_end_with(views, count, last->text, found);
        return piece_count == 2 && first->text.length == 0;
    }
    views_contain(views, count, longest_literal(pattern), found);
    return piece_count == 3 && first->text.length + last->text.length == 0 &&
           !first[1].has_wildcard;
}

static void like_match_all(const LikePattern *pattern, const View *views, size_t count,
                           uint8_t *found) {
    if (like_screen(pattern, views, count, found))
        return;
    for (size_t i = 0; i < count; i++)
        if (found[i])
            found[i] = like_match(pattern, view_str(&views[i]));
}

// ---- Kernels

typedef struct {
    bool ignores_case;
    bool negated, needs_all; // for a list of patterns
} LikeForm;

static Str call_escape(const Call *call) { return call->bound ? str_of(call->bound) : STR("\\"); }

// The strings as the call compares them.
static Status comparable_views(Call *call, Arena *arena, const Vector *strings, const View **out) {
    const LikeForm *form = call->function->variant;
    *out = strings->data;
    if (!form->ignores_case && !call->types[0]->collation)
        return OK;
    View *changed = RAW_ARRAY(arena, View, strings->count);
    *out = changed;
    return strings_change_case(call->ctx, arena, strings,
                               call->types[0]->collation ? CASE_FOLDED : CASE_LOWER, changed);
}

// Each constant pattern is compiled when it is first needed, which is when Spark finds it invalid.
static Status prepare_like(Call *call) {
    call->state = NEW_ARRAY(call->ctx->arena, LikePattern, call->argument_count);
    return OK;
}

static Status match_constant(Call *call, size_t index, const View *views, uint8_t *found) {
    LikePattern *pattern = (LikePattern *)call->state + index, compiled;
    if (pattern->pieces.count == 0) {
        const View *source;
        Arena *arena = call->ctx->arena;
        TRY(comparable_views(call, arena, call->constants[index], &source));
        TRY(like_compile(call->ctx, arena, view_str(source), call_escape(call), &compiled));
        *pattern = compiled;
    }
    like_match_all(pattern, views, call->count, found);
    return OK;
}

static Status match_varying(Call *call, size_t index, const View *views, uint8_t *found) {
    const View *sources;
    TRY(comparable_views(call, call->scratch, call->arguments[index], &sources));
    ArenaMark mark = arena_mark(call->scratch);
    for (size_t i = 0; i < call->count; i++) {
        LikePattern pattern;
        found[i] = false;
        if (!vector_is_valid(call->result, i))
            continue;
        TRY(like_compile(call->ctx, call->scratch, view_str(&sources[i]), call_escape(call),
                         &pattern));
        found[i] = like_match(&pattern, view_str(&views[i]));
        arena_rewind(call->scratch, mark);
    }
    return OK;
}

static Status match_argument(Call *call, size_t index, const View *views, uint8_t *found) {
    Str source;
    return constant_str(call, index, &source) ? match_constant(call, index, views, found)
                                              : match_varying(call, index, views, found);
}

static Status like(Call *call) {
    const View *views;
    TRY(comparable_views(call, call->scratch, call->arguments[0], &views));
    return match_argument(call, 1, views, call->result->data);
}

static Status like_list(Call *call) {
    const LikeForm form = *(const LikeForm *)call->function->variant;
    const View *views;
    TRY(comparable_views(call, call->scratch, call->arguments[0], &views));
    uint8_t *result = call->result->data, *found = RAW_ARRAY(call->scratch, uint8_t, call->count);
    memset(result, form.needs_all, call->count);
    for (size_t index = 1; index < call->argument_count; index++) {
        TRY(match_argument(call, index, views, found));
        for (size_t i = 0; i < call->count; i++)
            if ((found[i] != form.negated) != form.needs_all)
                result[i] = !form.needs_all;
    }
    return OK;
}

// ---- Binding

static Status bind_escape(Binding *binding, Str *out) {
    Ctx *ctx = binding->ctx;
    const Argument *arguments = binding->arguments;
    const Vector *escape = NULL;
    if (arguments[2].literal && arguments[2].given->kind == TYPE_STRING)
        TRY(binding_constant(binding, 2, &escape));
    if (!escape || !vector_is_valid(escape, 0) || utf8_count(vector_string(escape, 0)) != 1)
        return raise_error(ctx, E_INVALID_ESCAPE_CHAR,
                           "The escape of `%s` must be a literal of one character.", binding->name);
    *out = vector_string(escape, 0);
    if (str_equal(*out, STR("\\"))) {
        binding->count = 2;
        return OK;
    }
    binding->data = str_copy(ctx->arena, *out);
    if (!((const LikeForm *)binding->function->variant)->ignores_case)
        binding->label = arena_printf(ctx->arena, "%s LIKE %s ESCAPE '%.*s'", arguments[0].label,
                                      arguments[1].label, STR_ARGUMENTS(*out));
    return OK;
}

static bool is_valid_literal(Binding *binding, size_t index, Str escape) {
    const Vector *source;
    LikePattern pattern;
    return binding->arguments[index].literal && binding_constant(binding, index, &source) == OK &&
           like_compile(binding->ctx, binding->ctx->arena, vector_string(source, 0), escape,
                        &pattern) == OK;
}

// The patterns are the arguments from the second to before `end`.
static Status bind_patterns(Binding *binding, size_t end, Str escape) {
    TRY(require_collation(binding, COLLATIONS_SIMPLE));
    Function *function = binding_own_function(binding);
    if (binding->data || binding->arguments[0].type->collation)
        function->role = ROLE_NONE;
    bool all_valid = !ascii_is_letter(*escape.data); // or changing the case might spoil a pattern
    for (size_t i = 1; i < end; i++)
        all_valid &= is_valid_literal(binding, i, escape);
    if (all_valid)
        function->flags |= NEVER_FAILS;
    return OK;
}

static Status bind_like(Binding *binding) {
    Str escape = STR("\\");
    if (binding->count == 3)
        TRY(bind_escape(binding, &escape));
    return bind_patterns(binding, 2, escape);
}

static Status bind_like_list(Binding *binding) {
    return bind_patterns(binding, binding->count, STR("\\"));
}

#define LIKE_LIST(name, ...)                                                                       \
    {                                                                                              \
        .names = name, .signature = "(str string, patterns text...) -> boolean",                   \
        .flags = INTERNAL, .bind = bind_like_list, .prepare = prepare_like, .kernel = like_list,   \
        .variant = &(const LikeForm){__VA_ARGS__}, .label = "$0($1)"                               \
    }

const Function like_functions[] = {
    {.names = "like",
     .signature = "(str string, pattern text, escape text?) -> boolean",
     .role = ROLE_LIKE,
     .bind = bind_like,
     .prepare = prepare_like,
     .kernel = like,
     .variant = &(const LikeForm){.ignores_case = false},
     .label = "$1 LIKE $2",
     .doc = "Whether `str` matches `pattern`, in which `_` is any character and `%` any number of "
            "them. `escape`, a backslash unless given, makes either stand for itself.",
     .example = {"'firesteel' LIKE 'f_re%'", "true"}},
    {.names = "ilike",
     .signature = "(str string, pattern text, escape text?) -> boolean",
     .bind = bind_like,
     .prepare = prepare_like,
     .kernel = like,
     .variant = &(const LikeForm){.ignores_case = true},
     .label = "ilike($1, $2)",
     .doc = "LIKE, ignoring case.",
     .example = {"'Firesteel' ILIKE '%STEEL'", "true"}},
    LIKE_LIST("likeany", .needs_all = false),
    LIKE_LIST("likeall", .needs_all = true),
    LIKE_LIST("notlikeany", .negated = true),
    LIKE_LIST("notlikeall", .negated = true, .needs_all = true),
    {0},
};
