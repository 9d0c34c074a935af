// The functions that take a regular expression. Each has the text first, and the pattern second.
// Positions count UTF-16 units, as Java's do.
#include "base/settings.h"
#include "functions/strings/common.h"
#include "functions/strings/find.h"
#include "functions/strings/regex/regex.h"

static Status prepare_regex(Call *call) {
    call->state = regex_new(call->ctx, collator_of(call->types[0]->collation)->traits.ignores_case);
    return OK;
}

INLINE bool row_matcher(Row row, Str text, Matcher *out) {
    *out = matcher_start(row.call->state, row.call->scratch, text);
    return regex_select(row.call->state, arg_str(row, 1)) == OK;
}

// ---- Testing and counting

INLINE bool rlike_row(Row row) {
    Matcher matcher;
    return row_matcher(row, arg_str(row, 0), &matcher) && put_bool(row, matcher_next(&matcher)) &&
           !matcher.failed;
}

static Status rlike(Call *call) {
    Str pattern;
    if (!constant_str(call, 1, &pattern))
        return map_rows(call, rlike_row);
    TRY(regex_select(call->state, pattern));
    if (regex_literal(call->state).length == 0)
        return map_rows(call, rlike_row);
    views_contain(call->arguments[0]->data, call->count, regex_literal(call->state),
                  call->result->data);
    return OK;
}

INLINE bool count_row(Row row) {
    Matcher matcher;
    if (!row_matcher(row, arg_str(row, 0), &matcher))
        return false;
    int32_t count = 0;
    while (matcher_next(&matcher))
        count++;
    return !matcher.failed && put_int32(row, count);
}

INLINE bool instr_row(Row row) {
    Matcher matcher;
    if (!row_matcher(row, arg_str(row, 0), &matcher))
        return false;
    if (!matcher_next(&matcher))
        return !matcher.failed && put_int32(row, 0);
    Str before = str_slice(matcher.text, 0, matcher.start);
    return put_int32(row, (int32_t)utf8_count_utf16(before) + 1);
}

KERNEL(regexp_count, map_rows, count_row)
KERNEL(regexp_instr, map_rows, instr_row)

// ---- Extracting

// The index is checked only once there is a match.
INLINE bool row_group(Row row, const Matcher *matcher, Str *out) {
    int32_t index = arg_int32(row, 2);
    size_t count = regex_group_count(matcher->regex);
    if (index < 0 || (size_t)index > count)
        return raise_as(row.call->ctx, EXCEPTION_RUNTIME,
                        E_INVALID_PARAMETER_VALUE__REGEX_GROUP_INDEX,
                        "The regular expression '%.*s' has groups 0 to %zu, and no group %d.",
                        STR_ARGUMENTS(arg_str(row, 1)), count, index) == OK;
    *out = matcher_group(matcher, (size_t)index);
    return true;
}

INLINE bool extract_row(Row row) {
    Matcher matcher;
    Str group = STR("");
    return row_matcher(row, arg_str(row, 0), &matcher) &&
           (matcher_next(&matcher) ? row_group(row, &matcher, &group) : !matcher.failed) &&
           put_view(row, group);
}

INLINE bool extract_all_row(Row row) {
    Matcher matcher;
    if (!row_matcher(row, arg_str(row, 0), &matcher))
        return false;
    Vector *elements = row.call->result->children[0];
    size_t start = elements->count;
    for (Str group; matcher_next(&matcher); strings_push(row.call, elements, group))
        if (!row_group(row, &matcher, &group))
            return false;
    return !matcher.failed && put_elements_since(row, start);
}

INLINE bool substr_row(Row row) {
    Matcher matcher;
    if (!row_matcher(row, arg_str(row, 0), &matcher))
        return false;
    if (matcher_next(&matcher) && matcher.end > matcher.start)
        return put_view(row, matcher_group(&matcher, 0));
    return !matcher.failed && put_null(row);
}

KERNEL(regexp_extract, map_rows, extract_row)
KERNEL(regexp_extract_all, map_rows, extract_all_row)
KERNEL(regexp_substr, map_rows, substr_row)

// ---- Replacing

// After a $: a name in braces, or as many digits as still number a group.
static bool take_group_reference(Call *call, Str *text, size_t *out) {
    size_t count = regex_group_count(call->state);
    if (str_take_prefix(text, STR("{"))) {
        size_t end = str_find(*text, STR("}"));
        char name[64] = {0};
        if (end >= sizeof name)
            return false;
        copy_str(name, str_slice(*text, 0, end));
        *text = str_from(*text, end + 1);
        return regex_find_group(call->state, name, out);
    }
    size_t digits = 0;
    for (*out = 0; digits < text->length && ascii_is_digit(text->data[digits]); digits++) {
        size_t longer = *out * 10 + (size_t)(text->data[digits] - '0');
        if (longer > count)
            break;
        *out = longer;
    }
    *text = str_from(*text, digits);
    return digits > 0;
}

static bool reject_replacement(Row row) {
    return row_raise(row, E_INVALID_REGEXP_REPLACE,
                     "In the replacement '%.*s', each $ must name a group of '%.*s', and each "
                     "backslash must escape a character.",
                     STR_ARGUMENTS(arg_str(row, 2)), STR_ARGUMENTS(arg_str(row, 1)));
}

INLINE bool append_replacement(Row row, const Matcher *matcher, Str rest) {
    while (rest.length > 0) {
        Str piece = take_character(&rest);
        size_t group;
        if (*piece.data == '\\') {
            if (rest.length == 0)
                return reject_replacement(row);
            piece = take_character(&rest);
        } else if (*piece.data == '$') {
            if (!take_group_reference(row.call, &rest, &group))
                return reject_replacement(row);
            piece = matcher_group(matcher, group);
        }
        if (!row_append(row, piece))
            return false;
    }
    return true;
}

// The pattern does not see what comes before the position, not even by looking behind.
INLINE bool replace_row(Row row) {
    Matcher matcher;
    if (!row_matcher(row, arg_str(row, 0), &matcher))
        return false;
    Str text = matcher.text;
    size_t done = 0, skipped = 0;
    for (size_t units = 1; units < (size_t)arg_int32(row, 3); skipped = utf8_step(text, skipped)) {
        if (skipped == text.length || utf8_step(text, skipped) == text.length)
            return put_view(row, text);
        units += 1 + ((uint8_t)text.data[skipped] >= 0xf0);
    }
    matcher.text = str_from(text, skipped);
    row_text(row);
    for (; matcher_next(&matcher); done = skipped + matcher.end)
        if (!row_append(row, str_slice(text, done, skipped + matcher.start)) ||
            !append_replacement(row, &matcher, arg_str(row, 2)))
            return false;
    if (matcher.next == 0)
        return !matcher.failed && put_view(row, text);
    return !matcher.failed && row_append(row, str_from(text, done)) && put_text(row);
}

KERNEL(regexp_replace, map_rows, replace_row)

static Status bind_replace(Binding *binding) {
    const Vector *position;
    TRY(binding_constant(binding, 3, &position));
    if (vector_is_valid(position, 0) && vector_integer(position, 0) <= 0)
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                           "The position of `regexp_replace` counts from 1.");
    return bind_simple_collation(binding);
}

// ---- Splitting

// An empty pattern cuts between characters, and leaves no empty part at the end.
INLINE void split_characters(Row row, Vector *parts, Str text, size_t cuts) {
    for (; cuts > 0 && text.length > 0 && utf8_step(text, 0) < text.length; cuts--)
        strings_push(row.call, parts, take_character(&text));
    bool drops_rest = *(const bool *)row.call->bound;
    strings_push(row.call, parts, drops_rest && text.length > 0 ? take_character(&text) : text);
}

// Returns where the last part starts.
INLINE size_t split_at_byte(Row row, Vector *parts, Str text, char separator) {
    size_t done = 0;
    for (size_t base = 0; base < text.length; base += 64)
        for (uint64_t places = byte_places(str_from(text, base), separator); places != 0;
             places &= places - 1) {
            size_t at = base + (size_t)__builtin_ctzll(places);
            strings_push(row.call, parts, str_slice(text, done, at));
            done = at + 1;
        }
    return done;
}

INLINE bool split_row(Row row) {
    Matcher matcher;
    if (!row_matcher(row, arg_str(row, 0), &matcher))
        return false;
    Vector *parts = row.call->result->children[0];
    size_t start = parts->count, done = 0;
    size_t cuts = arg_int32(row, 2) > 0 ? (size_t)arg_int32(row, 2) - 1 : SIZE_MAX;
    if (arg_view(row, 1)->length == 0) {
        split_characters(row, parts, matcher.text, cuts);
        return put_elements_since(row, start);
    }
    Str literal = regex_literal(matcher.regex);
    if (literal.length == 1 && cuts == SIZE_MAX) {
        done = split_at_byte(row, parts, matcher.text, *literal.data);
        cuts = 0;
    }
    while (parts->count - start < cuts && matcher_next(&matcher)) {
        if (matcher.end > 0) // an empty match at the very start makes no empty part
            strings_push(row.call, parts, str_slice(matcher.text, done, matcher.start));
        done = matcher.end;
    }
    strings_push(row.call, parts, str_from(matcher.text, done));
    return !matcher.failed && put_elements_since(row, start);
}

// Spark lets Java's own exception through for a bad pattern here.
static Status split(Call *call) {
    Status status = map_rows(call, split_row);
    Error *error = &call->ctx->error;
    if (status != OK && error->condition == E_INVALID_PARAMETER_VALUE__PATTERN) {
        error->condition = E_UNNAMED;
        error->exception = EXCEPTION_ILLEGAL_ARGUMENT;
    }
    return status;
}

static Status bind_split(Binding *binding) {
    Ctx *ctx = binding->ctx;
    binding->data =
        NEW(ctx->arena, bool, setting_flag(ctx, "spark.sql.legacy.truncateForEmptyRegexSplit"));
    return bind_simple_collation(binding);
}

// ---- The table

static Status bind_rlike(Binding *binding) {
    binding->name = name_upper(binding->ctx->arena, binding->name);
    return bind_simple_collation(binding);
}

const Function regex_functions[] = {
    {.names = "rlike regexp regexp_like",
     .signature = "(str string, regexp text) -> boolean",
     .bind = bind_rlike,
     .prepare = prepare_regex,
     .kernel = rlike,
     .doc = "Whether `regexp`, a regular expression in Java's syntax, matches anywhere in `str`.",
     .example = {"'firesteel' RLIKE '(.)\\\\1'", "true"}},
    {.names = "regexp_count",
     .signature = "(str string, regexp text) -> int",
     .bind = bind_simple_collation,
     .prepare = prepare_regex,
     .kernel = regexp_count,
     .doc = "How many times `regexp` matches in `str`.",
     .example = {"regexp_count('firesteel', '[aeiou]+')", "3"}},
    {.names = "regexp_instr",
     .signature = "(str string, regexp text, idx int = 0) -> int",
     .bind = bind_simple_collation,
     .prepare = prepare_regex,
     .kernel = regexp_instr,
     .doc = "Where `regexp` first matches in `str`, counting from 1; 0 if it does not. `idx` has "
            "no effect.",
     .example = {"regexp_instr('firesteel', 'e{2}')", "7"}},
    {.names = "regexp_substr",
     .signature = "(str string, regexp text) -> string",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_simple_collation,
     .prepare = prepare_regex,
     .kernel = regexp_substr,
     .doc = "The first match of `regexp` in `str`; NULL if there is none, or it is empty.",
     .example = {"regexp_substr('flat 12b', '[0-9]+')", "12"}},
    {.names = "regexp_extract",
     .signature = "(str string, regexp text, idx int = 1) -> string",
     .bind = bind_simple_collation,
     .prepare = prepare_regex,
     .kernel = regexp_extract,
     .doc = "Group `idx` of the first match of `regexp`, where 0 is the whole match; empty if "
            "there is none.",
     .example = {"regexp_extract('flat 12b', '([0-9]+)([a-z])', 2)", "b"}},
    {.names = "regexp_extract_all",
     .signature = "(str string, regexp text, idx int = 1) -> array<string>",
     .bind = bind_simple_collation,
     .prepare = prepare_regex,
     .kernel = regexp_extract_all,
     .doc = "Group `idx` of each match of `regexp`, where 0 is the whole match.",
     .example = {"regexp_extract_all('a=1, b=2', '(.)=')", "[a, b]"}},
    {.names = "regexp_replace",
     .signature =
         "(str string, regexp string, replacement string, position const int = 1) -> string",
     .bind = bind_replace,
     .prepare = prepare_regex,
     .kernel = regexp_replace,
     .doc = "`str` with each match of `regexp` from `position` on replaced. In `replacement`, `$1` "
            "and `${name}` stand for groups, and a backslash escapes.",
     .example = {"regexp_replace('firesteel', '(fire)(.*)', '$2 $1')", "steel fire"}},
    {.names = "split",
     .signature = "(str string, regexp text, limit int = -1) -> array<string not null>",
     .bind = bind_split,
     .prepare = prepare_regex,
     .kernel = split,
     .doc = "The parts of `str` between matches of `regexp`. With a positive `limit` there are at "
            "most that many, and the last holds the rest.",
     .example = {"split('a, b,c', ', *')", "[a, b, c]"}},
    {0},
};
