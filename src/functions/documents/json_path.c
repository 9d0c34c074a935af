// Parts of JSON text, found without a schema. Text that is not JSON gives NULL.
#include "formats/columns.h"
#include "formats/json/normalize.h"
#include "functions/row.h"
#include "types/number_text.h"

// ---- Paths

typedef enum {
    STEP_END,
    STEP_KEY,   // .name or ['name']
    STEP_INDEX, // [3]
    STEP_EACH,  // [*]
} StepKind;

typedef struct {
    StepKind kind;
    Str key;
    int64_t index;
} Step;

static size_t span_until(Str text, size_t at, const char *stops) {
    while (at < text.length && !memchr(stops, text.data[at], strlen(stops)))
        at++;
    return at;
}

// Spark's grammar drops the spaces before a name or a number, and no others.
static size_t skip_spaces(Str text, size_t at) {
    while (at < text.length && ascii_is_space(text.data[at]))
        at++;
    return at;
}

// Reads the step that `text` starts with, and returns its length, or 0 if there is none. Spark
// takes .* and ['*'] as steps, but they match nothing.
static size_t step_parse(Str text, Step *out) {
    if (str_starts_with(text, STR(".*")) || str_starts_with(text, STR("['*']")))
        return 0;
    *out = (Step){STEP_EACH};
    if (str_starts_with(text, STR("[*]")))
        return 3;
    bool is_dotted = text.data[0] == '.', is_quoted = str_starts_with(text, STR("['"));
    size_t start = skip_spaces(text, 1 + is_quoted);
    size_t end = span_until(text, start, is_dotted ? ".[" : is_quoted ? "'?" : "]");
    Str closing = is_dotted ? STR("") : is_quoted ? STR("']") : STR("]");
    *out = (Step){is_dotted || is_quoted ? STEP_KEY : STEP_INDEX, str_slice(text, start, end)};
    if (end == start || !str_starts_with(str_from(text, end), closing))
        return 0;
    bool is_valid =
        out->kind == STEP_KEY || (text.data[0] == '[' && ascii_is_digit(text.data[start]) &&
                                  integer_parse(out->key, &out->index));
    return is_valid ? end + closing.length : 0;
}

// NULL for a path that can match nothing. The steps borrow from the text.
static const Step *path_parse(Arena *arena, Str text) {
    if (!str_starts_with(text, STR("$")))
        return NULL;
    LIST(Step) steps = {0};
    for (size_t at = 1, length; at < text.length; at += length) {
        Step step;
        if ((length = step_parse(str_from(text, at), &step)) == 0)
            return NULL;
        list_push(arena, &steps, step);
    }
    list_push(arena, &steps, (Step){STEP_END});
    return steps.items;
}

// ---- The state of every function here

typedef struct {
    JsonReader reader;
    const Step *constant_path;
    Arena *scratch;
    Text *out;
    JsonEscaping escaping;
    Str lone_match; // when there is no wildcard, so that `out` is not needed
} Search;

static Status prepare_search(Call *call) {
    call->state = NEW(call->ctx->arena, Search,
                      .reader = {.leniency = JSON_SINGLE_QUOTES | JSON_CONTROL_CHARACTERS});
    return OK;
}

INLINE JsonReader *row_reader(Row row) {
    JsonReader *reader = &((Search *)row.call->state)->reader;
    json_restart(reader, arg_str(row, 0));
    return reader;
}

INLINE Str key_text(Arena *scratch, JsonToken key) {
    return key.has_escapes ? json_unescape(scratch, key) : key.text;
}

// ---- get_json_object. What a wildcard gives follows Hive, as Spark does.

typedef enum {
    STYLE_RAW,     // no wildcard yet: a string comes without its quotes
    STYLE_QUOTED,  // under [*]
    STYLE_FLATTEN, // under [*][*]: arrays give their elements
} Style;

// Each reads the whole value that `token` begins, and returns whether it wrote a match.
static bool search_value(Search *search, JsonToken token, const Step *step, Style style);

static size_t search_elements(Search *search, const Step *step, Style style) {
    size_t matches = 0;
    for (JsonToken token; (token = json_next(&search->reader)).kind <= JSON_OBJECT;)
        matches += search_value(search, token, step, style);
    return matches;
}

static size_t search_into_array(Search *search, const Step *step, Style style) {
    json_separate(search->out);
    text_push(search->out, '[');
    size_t matches = search_elements(search, step, style);
    text_push(search->out, ']');
    return matches;
}

static bool search_each(Search *search, const Step *step, Style style) {
    if (step[1].kind == STEP_EACH)
        return search_into_array(search, step + 2, STYLE_FLATTEN) > 0;
    if (style == STYLE_QUOTED)
        return search_into_array(search, step + 1, STYLE_QUOTED) > 0;
    // The outermost wildcard gives a single match without brackets.
    Text *out = search->out;
    size_t before = out->length;
    JsonEscaping escaping = search->escaping;
    search->escaping = JSON_ESCAPE_NONE;
    size_t matches = search_into_array(search, step + 1, style == STYLE_RAW ? STYLE_QUOTED : style);
    search->escaping = escaping;
    if (matches == 0) {
        out->length = before;
    } else if (matches == 1) {
        size_t bracket = before + (out->data[before] == ',');
        out->length -= 2;
        memmove(out->data + bracket, out->data + bracket + 1, out->length - bracket);
    }
    return matches > 0;
}

static bool search_index(Search *search, const Step *step, Style style) {
    JsonReader *reader = &search->reader;
    size_t depth = reader->depth - 1;
    JsonToken token = json_next(reader);
    for (int64_t i = 0; i < step->index && token.kind <= JSON_OBJECT; i++) {
        json_skip(reader, token);
        token = json_next(reader);
    }
    bool found =
        token.kind <= JSON_OBJECT &&
        search_value(search, token, step + 1, step[1].kind == STEP_EACH ? STYLE_QUOTED : style);
    json_skip_to_depth(reader, depth);
    return found;
}

static bool search_key(Search *search, const Step *step, Style style) {
    JsonReader *reader = &search->reader;
    size_t depth = reader->depth - 1;
    for (JsonToken key; (key = json_next(reader)).kind == JSON_KEY;) {
        JsonToken value = json_next(reader);
        if (!str_equal(key_text(search->scratch, key), step->key))
            json_skip(reader, value);
        else if (value.kind != JSON_NULL && search_value(search, value, step + 1, style))
            return json_skip_to_depth(reader, depth);
    }
    return false;
}

static bool search_value(Search *search, JsonToken token, const Step *step, Style style) {
    JsonReader *reader = &search->reader;
    if (step->kind == STEP_END) {
        if (style == STYLE_RAW)
            return json_value_text(reader, token, search->scratch, &search->lone_match);
        if (style == STYLE_FLATTEN && token.kind == JSON_ARRAY)
            return search_elements(search, step, style) > 0;
        return json_normalize(reader, token, search->escaping, search->scratch, search->out);
    }
    if (token.kind != (step->kind == STEP_KEY ? JSON_OBJECT : JSON_ARRAY)) {
        json_skip(reader, token);
        return false;
    }
    return step->kind == STEP_KEY     ? search_key(search, step, style)
           : step->kind == STEP_INDEX ? search_index(search, step, style)
                                      : search_each(search, step, style);
}

static Status prepare_path(Call *call) {
    TRY(prepare_search(call));
    const Vector *path = call->constants[1];
    if (path && vector_is_valid(path, 0))
        ((Search *)call->state)->constant_path =
            path_parse(call->ctx->arena, vector_string(path, 0));
    return OK;
}

INLINE bool object_row(Row row) {
    Search *search = row.call->state;
    JsonReader *reader = row_reader(row);
    const Step *path = row.call->constants[1] ? search->constant_path
                                              : path_parse(row.call->scratch, arg_str(row, 1));
    search->scratch = row.call->scratch;
    search->out = row_text(row);
    search->escaping = JSON_ESCAPE_SURROGATES;
    if (!path || !search_value(search, json_next(reader), path, STYLE_RAW) || reader->problem)
        return put_null(row);
    return search->out->length > 0 ? put_text(row) : put_view(row, search->lone_match);
}

KERNEL(get_json_object, map_rows, object_row)

// ---- json_tuple

static void read_tuple(Call *call, size_t row, Vector *tuples) {
    JsonReader *reader = &((Search *)call->state)->reader;
    json_restart(reader, vector_string(call->arguments[0], row));
    if (json_next(reader).kind != JSON_OBJECT)
        return;
    for (JsonToken key; (key = json_next(reader)).kind == JSON_KEY;) {
        View name = view_of(key_text(call->scratch, key));
        JsonToken value = json_next(reader);
        Str text = {0};
        for (size_t i = 1; i < call->argument_count && value.kind != JSON_NULL; i++) {
            const Vector *names = call->arguments[i];
            if (vector_is_valid(names, row) && view_equal(((const View *)names->data)[row], name) &&
                (text.data || json_value_text(reader, value, call->scratch, &text)))
                column_set_string(tuples->children[i - 1], row, text);
        }
        if (!text.data)
            json_skip(reader, value);
    }
    if (reader->problem)
        column_clear(tuples, row);
}

static Status json_tuple(Call *call) {
    Vector *tuples = column_new_empty(call->scratch, type_child(call->type, 0), call->count);
    for (size_t row = 0; row < call->count; row++) {
        column_add(call->scratch, tuples);
        if (vector_is_valid(call->arguments[0], row))
            read_tuple(call, row, tuples);
        column_set_valid(tuples, row);
        ((Span *)call->result->data)[row] = (Span){(uint32_t)row, 1};
    }
    column_finish(tuples);
    call->result->children[0] = tuples;
    return OK;
}

static Status bind_json_tuple(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    FieldList columns = {0};
    for (size_t i = 0; i < binding->count; i++) {
        if (binding->arguments[i].given->kind != TYPE_STRING)
            return raise_error(binding->ctx, E_DATATYPE_MISMATCH__NON_STRING_TYPE,
                               "Every argument of `json_tuple` must be a string.");
        if (i > 0)
            list_push(
                arena, &columns,
                (Field){arena_printf(arena, "c%zu", i - 1), binding->arguments[0].type, true});
    }
    binding->result = type_array(arena, type_struct(arena, columns), false);
    return OK;
}

// ---- The outermost array or object

INLINE bool length_row(Row row) {
    JsonReader *reader = row_reader(row);
    if (json_next(reader).kind != JSON_ARRAY)
        return put_null(row);
    int32_t length = 0;
    for (JsonToken token; (token = json_next(reader)).kind <= JSON_OBJECT; length++)
        json_skip(reader, token);
    return reader->problem ? put_null(row) : put_int32(row, length);
}

INLINE bool keys_row(Row row) {
    JsonReader *reader = row_reader(row);
    if (json_next(reader).kind != JSON_OBJECT)
        return put_null(row);
    Arena *scratch = row.call->scratch;
    Vector *keys = row.call->result->children[0];
    Span span = {(uint32_t)keys->count};
    for (JsonToken key; (key = json_next(reader)).kind == JSON_KEY; span.length++) {
        vector_append_string(scratch, keys, key_text(scratch, key));
        json_skip(reader, json_next(reader));
    }
    return reader->problem ? put_null(row) : put_span(row, span);
}

KERNEL(json_array_length, map_rows, length_row)
KERNEL(json_object_keys, map_rows, keys_row)

const Function json_path_functions[] = {
    {.names = "get_json_object",
     .signature = "(json strict text, path strict text) -> text",
     .flags = ALWAYS_NULLABLE | NEVER_FAILS,
     .prepare = prepare_path,
     .kernel = get_json_object,
     .doc = "The part of JSON text at `path`: `$`, then any of `.key`, `['key']`, `[0]` and `[*]`.",
     .example = {"get_json_object('{\"kit\": [\"flint\", \"steel\"]}', '$.kit[1]')", "steel"}},
    {.names = "json_tuple",
     .signature = "(json any, key any, keys any...) -> ?",
     .flags = GENERATOR | HANDLES_NULLS | NEVER_NULL | NEVER_FAILS,
     .bind = bind_json_tuple,
     .prepare = prepare_search,
     .kernel = json_tuple,
     .doc = "One row with the text of each key's value in a JSON object, as `c0`, `c1` and so on.",
     .example = {"(SELECT c1 FROM json_tuple('{\"oak\": 3, \"ash\": 8}', 'oak', 'ash'))", "8"}},
    {.names = "json_array_length",
     .signature = "(json strict text) -> int",
     .flags = ALWAYS_NULLABLE | NEVER_FAILS,
     .prepare = prepare_search,
     .kernel = json_array_length,
     .doc = "The number of elements in a JSON array, or NULL for any other text.",
     .example = {"json_array_length('[3, [8, 9]]')", "2"}},
    {.names = "json_object_keys",
     .signature = "(json strict text) -> array<text>",
     .flags = ALWAYS_NULLABLE | NEVER_FAILS,
     .prepare = prepare_search,
     .kernel = json_object_keys,
     .doc = "The keys of a JSON object in order, or NULL for any other text.",
     .example = {"json_object_keys('{\"oak\": 3, \"ash\": {\"wet\": 8}}')", "[oak, ash]"}},
    {0},
};
