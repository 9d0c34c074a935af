// Literals.
#include "sql/grammar.h"
#include "types/datetime/interval.h"
#include "types/datetime/text.h"
#include "types/decimal.h"
#include "types/number_text.h"
#include "types/utf8.h"

#include <float.h>
#include <math.h>

static SpecExpr *null_literal(Parser *parser) {
    return spec_literal(parser->arena, literal_null(parser->arena, &type_void));
}

// ---- Strings

static bool is_quoted_string(const Parser *parser, const Token *token) {
    return token->kind == TOKEN_STRING ||
           (token->kind == TOKEN_DOUBLE_QUOTED && !parser->double_quotes_are_names);
}

bool is_string(const Parser *parser, const Token *token) {
    const Vector *literal = marker_literal(parser, token);
    return literal ? literal->type->kind == TYPE_STRING : is_quoted_string(parser, token);
}

bool at_string(const Parser *parser) { return is_string(parser, parser->token); }

static int digit_value(char c) {
    return ascii_is_digit(c) ? c - '0' : ascii_is_letter(c) ? ascii_lower(c) - 'a' + 10 : INT8_MAX;
}

// Reads exactly `count` digits from position `start`.
static bool read_digits(Str text, size_t start, size_t count, int base, uint32_t *out) {
    if (start + count > text.length)
        return false;
    *out = 0;
    for (size_t i = start; i < start + count; i++) {
        if (digit_value(text.data[i]) >= base)
            return false;
        *out = *out * (uint32_t)base + (uint32_t)digit_value(text.data[i]);
    }
    return true;
}

static void add_code_point(Text *text, uint32_t code) {
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        code = '?'; // what Java encodes half of a surrogate pair as
    utf8_append(text, code);
}

// Adds what the backslash at the start of `escape` means, and returns how many bytes it spans.
static size_t add_escape(Text *text, Str escape) {
    char letter = escape.data[1];
    uint32_t code, low;
    size_t length = 0;
    if (letter == 'u' && read_digits(escape, 2, 4, 16, &code)) {
        length = 6;
        if (code >> 10 == 0xd800 >> 10 && read_digits(escape, 8, 4, 16, &low) &&
            low >> 10 == 0xdc00 >> 10 && str_equal(str_slice(escape, 6, 8), STR("\\u"))) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            length = 12;
        }
    } else if (letter == 'U' && read_digits(escape, 2, 8, 16, &code)) {
        length = 10;
    } else if (letter <= '1' && read_digits(escape, 1, 3, 8, &code)) {
        length = 4;
    }
    if (length > 0) {
        add_code_point(text, code);
        return length;
    }
    static const char letters[] = "0bnrtZ", meanings[] = "\0\b\n\r\t\x1a";
    const char *known = strchr(letters, letter);
    if (letter == '%' || letter == '_') // these stay escaped, for LIKE
        text_push(text, '\\');
    text_push(text, known ? meanings[known - letters] : letter);
    return 2;
}

static void add_string_token(const Parser *parser, Text *text, const Token *token) {
    char quote = token->text.data[0];
    bool is_raw = ascii_is_letter(quote);
    Str body = str_slice(token->text, 1 + is_raw, token->text.length - 1);
    if (is_raw || parser->strings_are_raw) {
        text_append(text, body);
        return;
    }
    for (size_t i = 0; i < body.length;) {
        if (body.data[i] == '\\') {
            i += add_escape(text, str_slice(body, i, body.length));
        } else {
            bool is_doubled = body.data[i] == quote;
            if (!is_doubled ||
                !setting_flag(parser->ctx, "spark.sql.legacy.consecutiveStringLiterals.enabled"))
                text_push(text, body.data[i]);
            i += 1 + is_doubled;
        }
    }
}

Str parse_string_bytes(Parser *parser) {
    Text text = {parser->arena};
    if (is_marker(parser, parser->token) && !parameter_value(parser, parser->token))
        parse_parameter(parser);
    else if (!at_string(parser))
        syntax_error(parser, "a string");
    while (at_string(parser)) {
        if (is_quoted_string(parser, parser->token))
            add_string_token(parser, &text, advance(parser));
        else
            text_append(&text, vector_string(parse_parameter(parser)->literal, 0));
    }
    text_finish(&text);
    return text_str(&text);
}

const char *parse_string(Parser *parser) {
    const Token *start = parser->token;
    Str text = parse_string_bytes(parser);
    if (strlen(text.data) < text.length)
        not_built(parser, start, "A zero byte in a name, a path or a comment");
    return text.data;
}

const char *parse_single_string(Parser *parser) {
    Text text = {parser->arena};
    add_string_token(parser, &text, advance(parser));
    return text_finish(&text);
}

bool constant_string(Parser *parser, const SpecExpr *expr, Str *out) {
    // A chain of || leans to the left, so this meets its strings from the last to the first.
    LIST(Str) pieces = {0};
    for (bool is_chain = true; is_chain;) {
        is_chain = spec_is_operator(expr, "concat") && expr->inputs.count == 2;
        const SpecExpr *piece = is_chain ? spec_expr_input(expr, 1) : expr;
        if (piece->kind != SPEC_EXPR_LITERAL || piece->literal->type->kind != TYPE_STRING ||
            !vector_is_valid(piece->literal, 0))
            return false;
        list_push(parser->arena, &pieces, vector_string(piece->literal, 0));
        expr = is_chain ? spec_expr_input(expr, 0) : expr;
    }
    Text text = {parser->arena};
    while (pieces.count > 0)
        text_append(&text, pieces.items[--pieces.count]);
    *out = text_str(&text);
    return true;
}

// ---- Numbers

int64_t parse_integer(Parser *parser) {
    const Vector *literal = marker_literal(parser, parser->token);
    if (literal && type_is_integral(literal->type) && vector_integer(literal, 0) >= 0)
        return (int64_t)vector_integer(parse_parameter(parser)->literal, 0);
    int64_t value = 0;
    if (parser->token->kind == TOKEN_NUMBER && integer_parse(parser->token->text, &value))
        advance(parser);
    else
        syntax_error(parser, "an integer");
    return value;
}

// These three return NULL when the number is out of range.

static const Vector *integer_literal(Arena *arena, Str text, const Type *type) {
    int64_t value, limit = INT64_MAX >> (64 - 8 * layout_width(type->layout));
    if (!integer_parse(text, &value) || value > limit || value < -limit - 1)
        return NULL;
    return literal_integer(arena, type, value);
}

static const Vector *floating_literal(Arena *arena, Str text, const Type *type) {
    double value;
    float single;
    if (!double_parse(text, &value) || fabs(value) > (type == &type_float ? FLT_MAX : DBL_MAX))
        return NULL;
    if (type == &type_float && float_parse(text, &single)) // rounds once, and not twice
        value = single;
    return literal_double(arena, type, value);
}

static const Vector *decimal_literal(Arena *arena, Str text) {
    Decimal decimal;
    if (decimal_parse_exact(text, &decimal) != DECIMAL_PARSED)
        return NULL;
    return literal_integer(arena, type_decimal(arena, decimal.precision, decimal.scale),
                           decimal.value);
}

// The type that a number's suffix or exponent asks for; NULL for a decimal or a plain integer.
static const Type *number_type(const Parser *parser, Str digits, const char *suffix) {
    switch (ascii_upper(*suffix)) {
    case 'Y': return &type_tinyint;
    case 'S': return &type_smallint;
    case 'L': return &type_bigint;
    case 'F': return &type_float;
    case 'D': return &type_double;
    case 'B': return NULL;
    default:
        if (!memchr(digits.data, 'e', digits.length) && !memchr(digits.data, 'E', digits.length))
            return NULL;
        return setting_flag(parser->ctx, "spark.sql.legacy.exponentLiteralAsDecimal.enabled")
                   ? NULL
                   : &type_double;
    }
}

// The sign is part of the literal, which is how -2147483648 is an INT.
static Str take_signed_number(Parser *parser) {
    bool negative = take(parser, "-");
    Str text = advance(parser)->text;
    return str_of(
        arena_printf(parser->arena, "%s%.*s", negative ? "-" : "", (int)text.length, text.data));
}

static SpecExpr *parse_number(Parser *parser) {
    Arena *arena = parser->arena;
    const Token *start = parser->token;
    Str digits = take_signed_number(parser);
    while (ascii_is_letter(digits.data[digits.length - 1]))
        digits.length--;
    const char *suffix = digits.data + digits.length;
    const Type *type = number_type(parser, digits, suffix);
    const Vector *literal = NULL;
    if (type) {
        literal = type_is_integral(type) ? integer_literal(arena, digits, type)
                                         : floating_literal(arena, digits, type);
        if (!literal)
            reject(parser, start, E_INVALID_NUMERIC_LITERAL_RANGE,
                   "The number %s is out of range for %s.", digits.data, type_sql(arena, type));
        return literal ? spec_literal(arena, literal) : null_literal(parser);
    }
    if (!*suffix && !(literal = integer_literal(arena, digits, &type_int)))
        literal = integer_literal(arena, digits, &type_bigint);
    if (literal || (literal = decimal_literal(arena, digits)))
        return spec_literal(arena, literal);
    succeeded(parser, start,
              raise_as(parser->ctx, *suffix ? EXCEPTION_PARSE : EXCEPTION_ARITHMETIC,
                       E_DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION,
                       "The number %s has more than %d digits.", digits.data,
                       DECIMAL_MAX_PRECISION));
    return null_literal(parser);
}

// ---- Intervals

static SpecExpr *interval_literal(Parser *parser, IntervalLiteral interval) {
    Arena *arena = parser->arena;
    if (interval.type->kind == TYPE_INTERVAL) {
        const Interval *value = arena_copy(arena, &interval.value, sizeof interval.value);
        return spec_literal(arena, vector_wrap(arena, interval.type, value, 1));
    }
    bool has_months = interval.type->kind == TYPE_YEAR_MONTH;
    int64_t value = has_months ? interval.value.months : interval.value.microseconds;
    return spec_literal(arena, literal_integer(arena, interval.type, value));
}

static bool is_range_unit(const Token *token) {
    return token_is(token, "YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND");
}

static bool is_interval_unit(const Token *token) {
    return is_range_unit(token) ||
           token_is(token, "YEARS", "MONTHS", "WEEK", "WEEKS", "DAYS", "HOURS", "MINUTES",
                    "SECONDS", "MILLISECOND", "MILLISECONDS", "MICROSECOND", "MICROSECONDS",
                    "NANOSECOND", "NANOSECONDS");
}

static bool is_plain_number(const Token *token) {
    return token->kind == TOKEN_NUMBER &&
           strspn(token->text.data, "0123456789.") >= token->text.length;
}

// Whether a value and its unit start here.
static bool is_interval_part(const Parser *parser, const Token *token) {
    token += token_is(token, "+", "-");
    if (is_plain_number(token))
        return is_interval_unit(token + 1);
    const Token *value = token;
    while (is_quoted_string(parser, token))
        token++;
    return token > value && is_interval_unit(token);
}

static IntervalPart parse_interval_part(Parser *parser) {
    IntervalPart part = {.negated = at(parser, "-")};
    take(parser, "+", "-");
    part.quoted = at_string(parser);
    part.value = part.quoted ? parse_string_bytes(parser) : advance(parser)->text;
    part.unit = advance(parser)->text;
    return part;
}

static SpecExpr *parse_interval(Parser *parser) {
    const Token *start = advance(parser), *last_unit = NULL;
    LIST(IntervalPart) parts = {0};
    while (is_interval_part(parser, parser->token)) {
        list_push(parser->arena, &parts, parse_interval_part(parser));
        if (is_range_unit(parser->token - 1) && at(parser, "TO") &&
            is_range_unit(peek(parser, 1))) {
            last_unit = peek(parser, 1);
            parser->token += 2;
        }
    }
    IntervalLiteral interval;
    Status status;
    if (!last_unit)
        status = interval_literal_of_parts(parser->ctx, parts.items, parts.count, &interval);
    else if (parts.count == 1 && parts.items[0].quoted)
        status =
            interval_literal_of_range(parser->ctx, parts.items[0].value, parts.items[0].negated,
                                      parts.items[0].unit, last_unit->text, &interval);
    else
        status = raise_as(parser->ctx, EXCEPTION_PARSE, E_UNNAMED,
                          "An interval with TO takes exactly one value, as a string.");
    return succeeded(parser, start, status) ? interval_literal(parser, interval)
                                            : null_literal(parser);
}

// ---- Typed literals

static SpecExpr *binary_literal(Parser *parser, const Token *start, Str hex) {
    Text bytes = {parser->arena};
    for (size_t i = 0; i < hex.length;) {
        size_t width = i == 0 && hex.length % 2 == 1 ? 1 : 2;
        uint32_t byte;
        if (!read_digits(hex, i, width, 16, &byte)) {
            reject(parser, start, E_INVALID_TYPED_LITERAL, "'%.*s' is not hexadecimal.",
                   STR_ARGUMENTS(hex));
            break;
        }
        text_push(&bytes, (char)byte);
        i += width;
    }
    return spec_literal(parser->arena,
                        literal_string(parser->arena, &type_binary, text_str(&bytes)));
}

static SpecExpr *parse_typed_literal(Parser *parser) {
    const Token *start = advance(parser);
    const char *keyword = name_upper(parser->arena, str_copy(parser->arena, start->text));
    Text contents = {parser->arena};
    add_string_token(parser, &contents, advance(parser));
    Str text = text_str(&contents);
    if (token_is(start, "X"))
        return binary_literal(parser, start, text);
    if (token_is(start, "INTERVAL")) {
        IntervalLiteral interval;
        if (succeeded(parser, start, interval_literal_of_text(parser->ctx, text, &interval)))
            return interval_literal(parser, interval);
    } else if (token_is(start, "DATE", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ")) {
        const Type *type;
        int64_t value;
        if (succeeded(parser, start,
                      datetime_literal_parse(parser->ctx, keyword, text, &type, &value)))
            return spec_literal(parser->arena, literal_integer(parser->arena, type, value));
    } else {
        reject(parser, start, E_UNSUPPORTED_TYPED_LITERAL,
               "There are no %s literals. A string may follow DATE, TIME, TIMESTAMP, "
               "TIMESTAMP_LTZ, TIMESTAMP_NTZ, INTERVAL or X.",
               keyword);
    }
    return null_literal(parser);
}

// ---- Any constant

static SpecExpr *parse_constant_value(Parser *parser) {
    Arena *arena = parser->arena;
    const Token *token = parser->token, *next = peek(parser, 1);
    if (token->kind == TOKEN_NUMBER || (at(parser, "-") && next->kind == TOKEN_NUMBER))
        return parse_number(parser);
    if (is_marker(parser, token) &&
        !(at_string(parser) && is_string(parser, peek(parser, at(parser, ":") ? 2 : 1))))
        return parse_parameter(parser);
    if (at_string(parser))
        return spec_literal(arena, literal_string(arena, &type_string, parse_string_bytes(parser)));
    if (take(parser, "NULL"))
        return null_literal(parser);
    if (take(parser, "TRUE", "FALSE"))
        return spec_literal(arena, literal_boolean(arena, token_is(token, "TRUE")));
    if (at(parser, "INTERVAL") && is_interval_part(parser, next))
        return parse_interval(parser);
    if ((is_identifier(parser, token) || at(parser, "TIME")) && is_quoted_string(parser, next))
        return parse_typed_literal(parser);
    return NULL;
}

SpecExpr *parse_optional_constant(Parser *parser) {
    const Token *start = parser->token;
    SpecExpr *constant = parse_constant_value(parser);
    return constant ? expr_since(parser, start, constant) : NULL;
}

SpecExpr *parse_constant(Parser *parser) {
    SpecExpr *constant = parse_optional_constant(parser);
    if (constant)
        return constant;
    syntax_error(parser, "a literal");
    return null_literal(parser);
}
