#include "functions/signature.h"

#include <stdlib.h>

static const struct {
    Str name;
    const Type *type;
} named_types[] = {
#define NAMED(name)                                                                                \
    { {#name, sizeof #name - 1}, &type_##name }
    NAMED(int),      NAMED(double),        NAMED(bigint),  NAMED(boolean),  NAMED(binary),
    NAMED(date),     NAMED(timestamp),     NAMED(tinyint), NAMED(smallint), NAMED(float),
    NAMED(interval), NAMED(timestamp_ntz), NAMED(variant), NAMED(void),
#undef NAMED
};

static const struct {
    const char *name, *description;
} classes[] = {
    [CLASS_ANY] = {"any", "any type"},
    [CLASS_ATOMIC] = {"atomic", "a type that is not nested"},
    [CLASS_NON_TEMPORAL] = {"non_temporal", "a number"},
    [CLASS_ORDERABLE] = {"orderable", "a type that has an order"},
    [CLASS_INTEGRAL] = {"integral", "an integer"},
    [CLASS_FLOATING] = {"floating", "\"DOUBLE\" or \"FLOAT\""},
    [CLASS_NUMERIC] = {"numeric", "a number"},
    [CLASS_DECIMAL] = {"decimal", "\"DECIMAL\""},
    [CLASS_STRING] = {"string", "\"STRING\""},
    [CLASS_TEXT] = {"text", "\"STRING\""},
    [CLASS_TIMESTAMP] = {"any_timestamp", "a timestamp"},
    [CLASS_TIME] = {"time", "\"TIME\""},
    [CLASS_YEAR_MONTH] = {"year_month", "a year-month interval"},
    [CLASS_DAY_TIME] = {"day_time", "a day-time interval"},
    [CLASS_INTERVAL] = {"any_interval", "an interval"},
    [CLASS_ARRAY] = {"array", "an array"},
    [CLASS_MAP] = {"map", "a map"},
    [CLASS_STRUCT] = {"struct", "a struct"},
};

enum { MAX_PATTERN_DEPTH = 32 };

// After a mistake `at` stays where it was and nothing more matches, so only the end checks
// `broken`.
typedef struct {
    Arena *arena;
    const char *at;
    bool broken;
    int depth;
} Reader;

static void skip_spaces(Reader *reader) {
    while (*reader->at == ' ')
        reader->at++;
}

static bool accept(Reader *reader, const char *token) {
    skip_spaces(reader);
    size_t length = strlen(token);
    if (reader->broken || *reader->at != *token || strncmp(reader->at, token, length) != 0 ||
        (ascii_is_word(*token) && ascii_is_word(reader->at[length])))
        return false;
    reader->at += length;
    return true;
}

static void expect(Reader *reader, const char *token) {
    if (!accept(reader, token))
        reader->broken = true;
}

static Str read_word(Reader *reader) {
    skip_spaces(reader);
    const char *start = reader->at;
    while (!reader->broken && ascii_is_word(*reader->at))
        reader->at++;
    reader->broken |= reader->at == start;
    return (Str){start, (size_t)(reader->at - start)};
}

static int read_number(Reader *reader, int lowest, int highest) {
    long number = strtol(read_word(reader).data, NULL, 10);
    reader->broken |= number < lowest || number > highest;
    return reader->broken ? lowest : (int)number;
}

static Pattern *read_pattern(Reader *reader);

// Comma-separated parts, then `closer`. There must be `count` of them, unless that is zero.
static Pattern *read_parts(Reader *reader, PatternKind kind, size_t count, const char *closer) {
    Pattern *whole = NEW(reader->arena, Pattern, .kind = kind);
    do {
        const char *name = NULL;
        if (kind == PATTERN_STRUCT) {
            name = str_copy(reader->arena, read_word(reader));
            expect(reader, ":");
        }
        Pattern *part = read_pattern(reader);
        part->name = name;
        part->not_null = accept(reader, "not null");
        part->optional = kind == PATTERN_LAMBDA && accept(reader, "?");
        list_push(reader->arena, &whole->parts, part);
    } while (accept(reader, ","));
    expect(reader, closer);
    reader->broken |= count > 0 && whole->parts.count != count;
    return whole;
}

static Pattern *read_decimal(Reader *reader) {
    int precision = read_number(reader, 1, DECIMAL_MAX_PRECISION);
    expect(reader, ",");
    int scale = read_number(reader, 0, precision);
    expect(reader, ")");
    return NEW(reader->arena, Pattern, .type = type_decimal(reader->arena, precision, scale));
}

static Pattern *pattern_named(Reader *reader, Str word) {
    for (size_t i = 0; i < COUNT_OF(named_types); i++)
        if (str_equal(word, named_types[i].name))
            return NEW(reader->arena, Pattern, .type = named_types[i].type);
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (str_equal(word, str_of(classes[i].name)))
            return NEW(reader->arena, Pattern, .kind = PATTERN_CLASS, .class = (TypeClass)i);
    reader->broken = true;
    return NEW(reader->arena, Pattern, .type = &type_void);
}

static Pattern *read_choice(Reader *reader) {
    if (accept(reader, "$"))
        return NEW(reader->arena, Pattern, .kind = PATTERN_ARGUMENT,
                   .index = (size_t)read_number(reader, 1, 9) - 1);
    Str word = read_word(reader);
    if (word.length == 1 && *word.data >= 'A' && *word.data <= 'Z') {
        Pattern *variable = NEW(reader->arena, Pattern, .kind = PATTERN_VARIABLE,
                                .index = (size_t)(*word.data - 'A'));
        if (accept(reader, ":"))
            list_push(reader->arena, &variable->parts, read_pattern(reader));
        return variable;
    }
    if (str_equal(word, STR("array")) && accept(reader, "<"))
        return read_parts(reader, PATTERN_ARRAY, 1, ">");
    if (str_equal(word, STR("map")) && accept(reader, "<"))
        return read_parts(reader, PATTERN_MAP, 2, ">");
    if (str_equal(word, STR("struct")) && accept(reader, "<"))
        return read_parts(reader, PATTERN_STRUCT, 0, ">");
    if (str_equal(word, STR("decimal")) && accept(reader, "("))
        return read_decimal(reader);
    if (!str_equal(word, STR("lambda")) || !accept(reader, "("))
        return pattern_named(reader, word);
    Pattern *lambda = read_parts(reader, PATTERN_LAMBDA, 0, ")");
    expect(reader, "->");
    list_push(reader->arena, &lambda->parts, read_pattern(reader));
    return lambda;
}

static Pattern *read_pattern(Reader *reader) {
    reader->broken |= ++reader->depth > MAX_PATTERN_DEPTH;
    Pattern *pattern = read_choice(reader);
    if (accept(reader, "|")) {
        pattern = NEW(reader->arena, Pattern, .kind = PATTERN_CHOICE,
                      .parts = LIST_OF(reader->arena, PatternList, pattern));
        do
            list_push(reader->arena, &pattern->parts, read_choice(reader));
        while (accept(reader, "|"));
    }
    reader->depth--;
    return pattern;
}

static const char *read_default(Reader *reader) {
    skip_spaces(reader);
    const char *start = reader->at, *closing = *start == '\'' ? strchr(start + 1, '\'') : NULL;
    reader->at = closing ? closing + 1 : start + strcspn(start, "', )");
    reader->broken |= reader->at == start;
    return str_copy(reader->arena, (Str){start, (size_t)(reader->at - start)});
}

static void read_parameter(Reader *reader, Signature *signature) {
    Parameter parameter = {.name = str_copy(reader->arena, read_word(reader))};
    parameter.constant = accept(reader, "const");
    parameter.strict = accept(reader, "strict");
    parameter.pattern = read_pattern(reader);
    if (accept(reader, "..."))
        signature->variadic = true;
    else if (accept(reader, "?"))
        parameter.optional = true;
    else if (accept(reader, "="))
        parameter.default_text = read_default(reader);
    else
        signature->required = signature->parameters.count + 1;
    list_push(reader->arena, &signature->parameters, parameter);
}

Status signature_parse(Ctx *ctx, const char *text, Signature *out) {
    Reader reader = {ctx->arena, text};
    *out = (Signature){0};
    expect(&reader, "(");
    if (!accept(&reader, ")")) {
        do
            read_parameter(&reader, out);
        while (!out->variadic && accept(&reader, ","));
        expect(&reader, ")");
    }
    expect(&reader, "->");
    if (!accept(&reader, "?"))
        out->result = read_pattern(&reader);
    if (reader.broken || *reader.at)
        return raise_error(ctx, E_INTERNAL_ERROR, "The signature %s has a mistake at offset %td.",
                           text, reader.at - text);
    return OK;
}

const char *pattern_describe(Arena *arena, const Pattern *pattern) {
    switch (pattern->kind) {
    case PATTERN_TYPE: return arena_printf(arena, "\"%s\"", type_sql(arena, pattern->type));
    case PATTERN_CLASS: return classes[pattern->class].description;
    case PATTERN_ARRAY:
        return arena_printf(arena, "an array of %s",
                            pattern_describe(arena, pattern->parts.items[0]));
    case PATTERN_MAP:
        return arena_printf(arena, "a map from %s to %s",
                            pattern_describe(arena, pattern->parts.items[0]),
                            pattern_describe(arena, pattern->parts.items[1]));
    case PATTERN_LAMBDA: return "a lambda function";
    default: break;
    }
    Text text = {arena};
    FOR_EACH (part, pattern->parts)
        text_printf(&text, "%s%s", text.length > 0 ? " or " : "", pattern_describe(arena, *part));
    return text.length > 0 ? text_finish(&text) : "any type";
}
