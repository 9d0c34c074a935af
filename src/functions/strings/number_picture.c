// to_char and to_number, which write and read a decimal by a picture such as 'S$9,999.00'.
#include "functions/strings/common.h"
#include "functions/strings/digits.h"
#include "functions/strings/find.h"
#include "types/decimal.h"

typedef enum {
    SIGN_NONE,
    SIGN_ALWAYS,   // S
    SIGN_MINUS,    // MI
    SIGN_BRACKETS, // PR
} Sign;

// The places between two commas, before the point.
typedef struct {
    int size;
    bool is_exact; // it starts with 0, so it is filled with zeros
} Group;

// [MI|S] [$] [0|9|G|,]* [.|D] [0|9]* [PR|MI|S]
typedef struct {
    Str source;
    Sign leading, trailing;
    bool has_dollar, has_point;
    LIST(Group) groups;
    int whole_places, scale;
} Picture;

// ---- Parsing the picture

// One letter for each token: 0 9 , . $ S M P, and ? for anything else.
static char *picture_tokens(Arena *arena, Str source) {
    Text tokens = {arena};
    for (size_t i = 0; i < source.length; i++) {
        char c = ascii_upper(source.data[i]);
        char next = i + 1 < source.length ? ascii_upper(source.data[i + 1]) : '\0';
        if ((c == 'M' && next == 'I') || (c == 'P' && next == 'R'))
            i++;
        else
            c = c == 'G' ? ',' : c == 'D' ? '.' : c && strchr("09,.$S", c) ? c : '?';
        text_push(&tokens, c);
    }
    return text_finish(&tokens);
}

static bool has_stray_comma(const char *tokens) {
    for (const char *at = tokens; *at && *at != '.'; at++)
        if (*at == ',' && (at == tokens || !ascii_is_digit(at[-1]) || !ascii_is_digit(at[1])))
            return true;
    return false;
}

static Status reject_picture(Ctx *ctx, Str source, Condition condition, const char *reason) {
    return raise_error(ctx, condition, "The number format '%.*s' %s.", STR_ARGUMENTS(source),
                       reason);
}

static Status check_tokens(Ctx *ctx, Str source, const char *tokens) {
    const char *digit = strpbrk(tokens, "09"), *dollar = strchr(tokens, '$'),
               *point = strchr(tokens, '.');
    if (*tokens == '\0')
        return reject_picture(ctx, source, E_INVALID_FORMAT__EMPTY, "is empty");
    if (!digit)
        return reject_picture(ctx, source, E_INVALID_FORMAT__WRONG_NUM_DIGIT, "has no 0 or 9");
    for (const char *single = ".SMP$"; *single; single++)
        if (strchr(tokens, *single) != strrchr(tokens, *single))
            return reject_picture(ctx, source, E_INVALID_FORMAT__WRONG_NUM_TOKEN,
                                  "repeats a point, a $ or a sign");
    if (dollar && digit < dollar)
        return reject_picture(ctx, source, E_INVALID_FORMAT__CUR_MUST_BEFORE_DIGIT,
                              "has $ after a digit");
    if (dollar && point && point < dollar)
        return reject_picture(ctx, source, E_INVALID_FORMAT__CUR_MUST_BEFORE_DEC,
                              "has $ after the point");
    if (has_stray_comma(tokens))
        return reject_picture(ctx, source, E_INVALID_FORMAT__CONT_THOUSANDS_SEPS,
                              "has a comma that is not between digits");
    if (point && strchr(point, ','))
        return reject_picture(ctx, source, E_INVALID_FORMAT__THOUSANDS_SEPS_MUST_BEFORE_DEC,
                              "has a comma after the point");
    return OK;
}

static bool take_token(const char **at, char token) { return **at == token && ++*at; }

static Sign take_sign(const char **at) {
    return take_token(at, 'S') ? SIGN_ALWAYS : take_token(at, 'M') ? SIGN_MINUS : SIGN_NONE;
}

static int take_places(const char **at) {
    size_t count = strspn(*at, "09");
    *at += count;
    return (int)count;
}

static Status picture_parse(Ctx *ctx, Str source, Picture *out) {
    const char *at = picture_tokens(ctx->arena, source);
    TRY(check_tokens(ctx, source, at));
    *out = (Picture){source, .leading = take_sign(&at)};
    out->has_dollar = take_token(&at, '$');
    for (; ascii_is_digit(*at); take_token(&at, ',')) {
        Group group = {.is_exact = *at == '0'};
        out->whole_places += group.size = take_places(&at);
        list_push(ctx->arena, &out->groups, group);
    }
    out->has_point = take_token(&at, '.');
    out->scale = take_places(&at);
    out->trailing = take_token(&at, 'P') ? SIGN_BRACKETS : take_sign(&at);
    if (*at == '\0')
        return OK;
    return reject_picture(ctx, source, E_INVALID_FORMAT__UNEXPECTED_TOKEN,
                          "does not follow [MI|S] [$] [0|9|G|,]... [.|D] [0|9]... [PR|MI|S]");
}

// `out` is NULL if the format is.
static Status bind_picture(Binding *binding, const Picture **out) {
    Str source;
    TRY(binding_str(binding, 1, &source));
    Picture *picture = source.data ? NEW(binding->ctx->arena, Picture, 0) : NULL;
    binding->data = *out = picture;
    return picture ? picture_parse(binding->ctx, source, picture) : OK;
}

// ---- Writing. A sign stays next to the digits, and the spaces go outside it.

static char last_written(const Text *out) {
    return out->length > 0 ? out->data[out->length - 1] : '\0';
}

static void write_space(Text *out) {
    size_t at = out->length;
    text_push(out, ' ');
    for (; at > 0 && strchr("+-<", out->data[at - 1]); at--) {
        out->data[at] = out->data[at - 1];
        out->data[at - 1] = ' ';
    }
}

static void blank_lone_point(Text *out) {
    size_t point = str_find(text_str(out), STR("."));
    if (point != NOT_FOUND && (point + 1 == out->length || out->data[point + 1] == ' '))
        out->data[point] = ' ';
}

static void write_sign(Text *out, Sign sign, bool is_negative) {
    if (sign != SIGN_ALWAYS && !is_negative) {
        text_repeat(out, ' ', sign == SIGN_BRACKETS ? 2 : sign == SIGN_MINUS);
    } else if (sign != SIGN_NONE) {
        size_t at = out->length;
        text_push(out, ' ');
        while (at > 0 && out->data[at - 1] == ' ')
            at--;
        out->data[at] = sign == SIGN_BRACKETS ? '>' : is_negative ? '-' : '+';
    }
}

static void write_whole_part(Text *out, const Picture *picture, const Digits *number, bool fits) {
    int index = number->point - picture->whole_places;
    FOR_EACH (group, picture->groups) {
        if (group > picture->groups.items) {
            if (ascii_is_digit(last_written(out)))
                text_push(out, ',');
            else
                write_space(out);
        }
        for (int end = index + group->size; index < end; index++) {
            if (!fits || index >= 0 || group->is_exact)
                text_push(out, fits ? digits_at(number, index) : '#');
            else
                write_space(out);
        }
    }
}

// A number that needs more places, on either side of the point, is shown as #s.
INLINE bool to_char_row(Row row) {
    const Picture *picture = row.call->bound;
    Digits number = digits_of_decimal(arg_decimal(row, 0), row.call->types[0]->scale);
    bool fits =
        number.point <= picture->whole_places && number.count - number.point <= picture->scale;
    Text *out = row_text(row);
    if (picture->trailing == SIGN_BRACKETS && number.is_negative)
        text_push(out, '<');
    write_sign(out, picture->leading, number.is_negative);
    if (picture->has_dollar)
        text_push(out, '$');
    write_whole_part(out, picture, &number, fits);
    if (picture->has_point) {
        if (last_written(out) == ' ')
            out->data[out->length - 1] = '0';
        text_push(out, '.');
    }
    for (int place = 0; place < picture->scale; place++)
        text_push(out, fits ? digits_at(&number, number.point + place) : '#');
    blank_lone_point(out);
    write_sign(out, picture->trailing, number.is_negative);
    return put_text(row);
}

KERNEL(to_char, map_rows, to_char_row)

// ---- Reading

typedef struct {
    Str rest;
    int128_t value;
    bool has_digits, is_negative;
} Reader;

static bool read_symbol(Reader *reader, char symbol) {
    return str_take_prefix(&reader->rest, (Str){&symbol, 1});
}

static void read_sign(Reader *reader, Sign sign) {
    if ((sign == SIGN_ALWAYS || sign == SIGN_MINUS) && read_symbol(reader, '-'))
        reader->is_negative = !reader->is_negative;
    else if (sign == SIGN_ALWAYS)
        read_symbol(reader, '+');
}

// Takes digits and spaces, and returns the number of digits, or one more than `most`.
static int read_digits(Reader *reader, int most) {
    int count = 0;
    for (Str *rest = &reader->rest; rest->length > 0; *rest = str_from(*rest, 1)) {
        if (ascii_is_space(*rest->data))
            continue;
        if (!ascii_is_digit(*rest->data) || ++count > most)
            break;
        reader->value = reader->value * 10 + (*rest->data - '0');
        reader->has_digits = true;
    }
    return count;
}

// The text's groups line up with the last of the picture's.
static bool read_whole_part(Reader *reader, const Picture *picture) {
    size_t present = 1, count = picture->groups.count;
    for (size_t i = 0; i < reader->rest.length; i++) {
        char c = reader->rest.data[i];
        if (c != ',' && !ascii_is_digit(c) && !ascii_is_space(c))
            break;
        present += c == ',';
    }
    for (size_t i = 0; i < count; i++) {
        const Group *group = &picture->groups.items[i];
        int size = count - i <= present ? read_digits(reader, group->size) : 0;
        if (size > group->size || (group->is_exact && size < group->size))
            return false;
        if (count - i <= present && i + 1 < count)
            read_symbol(reader, ',');
    }
    return count == 0 || present <= count;
}

static bool read_number(Reader *reader, const Picture *picture) {
    bool is_bracketed = picture->trailing == SIGN_BRACKETS && read_symbol(reader, '<');
    reader->is_negative ^= is_bracketed;
    read_sign(reader, picture->leading);
    if (picture->has_dollar && !read_symbol(reader, '$'))
        return false;
    if (!read_whole_part(reader, picture))
        return false;
    int places = picture->has_point && read_symbol(reader, '.') && picture->scale > 0
                     ? read_digits(reader, picture->scale)
                     : 0;
    if (places > picture->scale || (is_bracketed && !read_symbol(reader, '>')))
        return false;
    reader->value *= decimal_powers[picture->scale - places];
    read_sign(reader, picture->trailing);
    return reader->rest.length == 0 && reader->has_digits;
}

INLINE bool to_number_row(Row row) {
    const Picture *picture = row.call->bound;
    Reader reader = {arg_str(row, 0)};
    if (read_number(&reader, picture))
        return put_decimal(row, reader.is_negative ? -reader.value : reader.value);
    if (row.call->mode == MODE_TRY)
        return put_null(row);
    return raise_as(row.call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_INVALID_FORMAT__MISMATCH_INPUT,
                    "'%.*s' does not match the number format '%.*s'.",
                    STR_ARGUMENTS(arg_str(row, 0)), STR_ARGUMENTS(picture->source)) == OK;
}

KERNEL(to_number, map_rows, to_number_row)

static Status bind_to_number(Binding *binding) {
    const Picture *picture;
    TRY(bind_picture(binding, &picture));
    int precision = picture ? picture->whole_places + picture->scale : 10;
    if (precision > DECIMAL_MAX_PRECISION)
        return raise_as(
            binding->ctx, EXCEPTION_ARITHMETIC, E_DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION,
            "The number format has %d digits, and a decimal holds at most 38.", precision);
    binding->result = type_decimal(binding->ctx->arena, precision, picture ? picture->scale : 0);
    return OK;
}

// ---- to_char of other types, which goes to other functions

// The column is named after that function, unless the call was to to_varchar.
static Status bind_bytes_to_char(Binding *binding) {
    static const struct {
        const char *format, *rewrite, *label;
    } forms[] = {{"base64", "base64(expr)", "base64($1)"},
                 {"hex", "hex(expr)", "hex($1)"},
                 {"utf-8", "decode(expr, format)", "decode($*)"}};
    Str format = {0};
    if (binding->arguments[1].foldable)
        TRY(binding_str(binding, 1, &format));
    if (!format.data)
        return raise_error(binding->ctx, E_NON_FOLDABLE_ARGUMENT,
                           "The format of `%s` must be a constant string.", binding->name);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!str_equal_ignoring_case(format, str_of(forms[i].format)))
            continue;
        Function *function = binding_own_function(binding);
        function->rewrite = forms[i].rewrite;
        function->label = forms[i].label;
        if (strcmp(binding->name, "to_char") != 0)
            function->label =
                arena_printf(binding->ctx->arena, "$0%s", strchr(forms[i].label, '('));
        return OK;
    }
    return raise_as(binding->ctx, EXCEPTION_ANALYSIS, E_INVALID_PARAMETER_VALUE__BINARY_FORMAT,
                    "`%s` shows bytes as 'base64', 'hex' or 'utf-8', not '%.*s'.", binding->name,
                    STR_ARGUMENTS(format));
}

static Status bind_to_char(Binding *binding) {
    return bind_picture(binding, &(const Picture *){0});
}

const Function number_picture_functions[] = {
    {.names = "to_char to_varchar",
     .signature = "(expr decimal, format const text) -> text",
     .flags = NEVER_FAILS,
     .bind = bind_to_char,
     .kernel = to_char,
     .label = "to_char($*)",
     .doc =
         "A number as text, in a format like `to_number`'s; a date or timestamp as `date_format` "
         "gives it; or bytes as 'base64', 'hex' or 'utf-8'.",
     .example = {"to_char(-1234.5, '$9,999.00MI')", "$1,234.50-"}},
    {.names = "to_char to_varchar",
     .signature = "(expr strict date|any_timestamp|time, format text) -> text",
     .rewrite = "date_format(expr, format)",
     .label = "date_format($*)"},
    {.names = "to_char to_varchar",
     .signature = "(expr strict binary, format text) -> text",
     .bind = bind_bytes_to_char,
     .rewrite = "hex(expr)"},
    {.names = "to_number",
     .signature = "(str text, format const text) -> ?",
     .bind = bind_to_number,
     .kernel = to_number,
     .doc =
         "The decimal that `str` shows in `format`: `9` is a digit and `0` a required one, `,` or "
         "`G` a comma, `.` or `D` the point, `$` a dollar, and `S`, `MI` or `PR` a sign.",
     .example = {"to_number('<1,234.5>', '9,999.99PR')", "-1234.50"}},
    {.names = "try_to_number",
     .signature = "(str text, format const text) -> ?",
     .flags = TRY_MODE | NEVER_FAILS,
     .bind = bind_to_number,
     .kernel = to_number,
     .doc = "`to_number`, with NULL for a string that does not match.",
     .example = {"try_to_number('1234', '99') IS NULL", "true"}},
    {0},
};
