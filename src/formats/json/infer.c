#include "encoding/json_shortcuts.h"
#include "formats/json/json_format.h"
#include "formats/scalars.h"
#include "types/datetime/text.h"
#include "types/number_text.h"

struct JsonInference {
    Ctx *ctx;
    Arena *scratch; // for one record
    JsonReader reader;
    Spelling spelling;
    RecordPolicy policy;
    bool primitives_as_string, prefers_decimal, infers_timestamps, prefers_ntz, drops_nulls;
    Guess root;
};

Status json_inference_new(Ctx *ctx, SettingList options, JsonInference **out) {
    JsonInference *inference = *out =
        NEW(ctx->arena, JsonInference, ctx, arena_create_owned(ctx->pool, ctx->arena));
    TRY(json_leniency_read(ctx, options, &inference->reader.leniency));
    TRY(record_policy_read(ctx, options, NULL, &inference->policy));
    TRY(options_get_flag(ctx, options, "primitivesAsString", &inference->primitives_as_string));
    TRY(options_get_flag(ctx, options, "prefersDecimal", &inference->prefers_decimal));
    TRY(options_get_flag(ctx, options, "inferTimestamp", &inference->infers_timestamps));
    TRY(options_get_flag(ctx, options, "dropFieldIfAllNull", &inference->drops_nulls));
    TRY(spelling_open(ctx, options, FOR_PARSING, &inference->spelling));
    if (!inference->infers_timestamps)
        return OK;
    inference->prefers_ntz = timestamp_type_of_session(ctx)->kind == TYPE_TIMESTAMP_NTZ;
    TRY(spelling_prepare(&inference->spelling, TYPE_TIMESTAMP_NTZ));
    return spelling_prepare(&inference->spelling, TYPE_TIMESTAMP);
}

static void add_number(const JsonInference *inference, JsonToken token, Guess *guess) {
    int64_t value;
    if (inference->primitives_as_string)
        guess_add(guess, TYPE_STRING);
    else if (token.is_integer && (token.text.length < 19 || integer_parse(token.text, &value)))
        guess_add(guess, TYPE_BIGINT);
    else if (!(token.is_integer || inference->prefers_decimal) ||
             !guess_add_decimal(guess, token.text))
        guess_add(guess, TYPE_DOUBLE);
}

static void add_string(JsonInference *inference, Str text, Guess *guess) {
    Spelling *spelling = &inference->spelling;
    char digits[GROUPED_NUMBER_SIZE];
    int64_t micros;
    if (text.length == 0 || guess->kind == TYPE_STRING ||
        (inference->prefers_decimal && guess_add_decimal(guess, number_ungroup(text, digits))))
        return;
    if (inference->prefers_ntz && spelling_parse_timestamp_ntz(spelling, text, &micros))
        guess_add(guess, TYPE_TIMESTAMP_NTZ);
    else if (inference->infers_timestamps && spelling_parse_timestamp(spelling, text, &micros))
        guess_add(guess, TYPE_TIMESTAMP);
    else
        guess_add(guess, TYPE_STRING);
}

// The text is valid, and so not too deep.
static void add_value(JsonInference *inference, JsonToken token, Guess *guess) {
    JsonReader *reader = &inference->reader;
    switch (token.kind) {
    case JSON_FALSE:
    case JSON_TRUE:
        guess_add(guess, inference->primitives_as_string ? TYPE_STRING : TYPE_BOOLEAN);
        break;
    case JSON_NUMBER: add_number(inference, token, guess); break;
    case JSON_STRING: add_string(inference, json_unescape(inference->scratch, token), guess); break;
    case JSON_ARRAY:
        guess = guess_add_array(inference->ctx->arena, guess);
        while ((token = json_next(reader)).kind != JSON_CLOSE)
            add_value(inference, token, guess);
        break;
    case JSON_OBJECT:
        guess_add(guess, TYPE_STRUCT);
        while ((token = json_next(reader)).kind == JSON_KEY) {
            Str name = json_unescape(inference->scratch, token);
            Guess *member = guess_member(inference->ctx->arena, guess, name);
            member->written = json_plain_name((Str){member->name, name.length});
            add_value(inference, json_next(reader), member);
        }
        break;
    default: break;
    }
}

// ---- Most records teach nothing new. One pass that changes no guess finds that out.

static bool holds_value(JsonInference *inference, JsonToken token, const Guess *guess);

INLINE bool holds_usual_value(const JsonInference *inference, JsonReader *reader,
                              const Guess *guess) {
    int64_t digits;
    size_t scale;
    if (guess->kind == TYPE_STRING)
        return json_take_scalar(reader);
    bool is_double = guess->kind == TYPE_DOUBLE;
    return (guess->kind == TYPE_BIGINT || is_double) && !inference->primitives_as_string &&
           json_take_number(reader, is_double ? SIZE_MAX : 18, is_double, &digits, &scale);
}

static bool holds_members(JsonInference *inference, const Guess *guess) {
    JsonReader *reader = &inference->reader;
    for (size_t next = 0; !json_take_close(reader, '}');) {
        const Guess *member = next < guess->members.count ? guess->members.items[next] : NULL;
        bool is_usual =
            member && member->written.length > 0 && json_take_key(reader, member->written);
        if (!is_usual) {
            JsonToken key = json_next(reader);
            if (key.kind != JSON_KEY)
                return key.kind == JSON_CLOSE;
            if (!(member =
                      map_get(&guess->members_by_name, json_unescape(inference->scratch, key))))
                return false;
        }
        next = member->position + 1;
        if (!(is_usual && holds_usual_value(inference, reader, member)) &&
            !holds_value(inference, json_next(reader), member))
            return false;
    }
    return true;
}

static bool holds_elements(JsonInference *inference, const Guess *element) {
    JsonReader *reader = &inference->reader;
    while (!json_take_close(reader, ']')) {
        if (json_take_element(reader) && holds_usual_value(inference, reader, element))
            continue;
        JsonToken token = json_next(reader);
        if (token.kind == JSON_CLOSE || !holds_value(inference, token, element))
            return token.kind == JSON_CLOSE;
    }
    return true;
}

// Whether the value is valid, and the guess is wide enough for it already.
static bool holds_value(JsonInference *inference, JsonToken token, const Guess *guess) {
    JsonReader *reader = &inference->reader;
    if (token.kind > JSON_OBJECT)
        return false;
    if (guess->kind == TYPE_STRING)
        return json_skip(reader, token);
    if (token.kind == JSON_OBJECT)
        return guess->kind == TYPE_STRUCT && holds_members(inference, guess);
    if (token.kind == JSON_ARRAY)
        return guess->kind == TYPE_ARRAY && holds_elements(inference, guess->element);
    if (token.kind == JSON_NULL || (token.kind <= JSON_TRUE && guess->kind == TYPE_BOOLEAN))
        return true;
    Guess wider = {guess->kind, guess->precision, guess->scale};
    add_value(inference, token, &wider);
    return wider.kind == guess->kind && wider.precision == guess->precision &&
           wider.scale == guess->scale;
}

// ---- Records

// Checks the text, so that nothing is learned from half a record, and gives its first token.
static JsonToken begin_valid(JsonReader *reader, Str text) {
    json_restart(reader, text);
    if (json_skip(reader, json_next(reader)))
        json_restart(reader, text);
    return json_next(reader);
}

Status json_inference_add_malformed(JsonInference *inference, Str text, const char *problem) {
    return guess_add_malformed(inference->ctx, &inference->root, &inference->policy, text, problem);
}

Status json_inference_add(JsonInference *inference, Str text) {
    JsonReader *reader = &inference->reader;
    arena_reset(inference->scratch);
    guess_add(&inference->root, TYPE_STRUCT);
    json_restart(reader, text);
    if (likely(holds_value(inference, json_next(reader), &inference->root)))
        return OK;
    JsonToken token = begin_valid(reader, text);
    if (token.kind == JSON_INVALID)
        return json_inference_add_malformed(inference, text, reader->problem);
    for (; token.kind != JSON_END;
         token = reader->depth > 0 ? json_next(reader) : (JsonToken){JSON_END}) {
        if (token.kind == JSON_OBJECT)
            add_value(inference, token, &inference->root);
        else if (token.kind != JSON_ARRAY && token.kind != JSON_CLOSE && token.kind != JSON_NULL)
            return json_inference_add_malformed(inference, text, "it is not an object");
    }
    return OK;
}

const JsonReader *json_inference_reader(const JsonInference *inference) {
    return &inference->reader;
}

void json_inference_merge(JsonInference *inference, const JsonInference *other) {
    guess_merge(inference->ctx->arena, &inference->root, &other->root);
}

static const Type *struct_or_empty(const JsonInference *inference, const Guess *guess) {
    return guess_schema(inference->ctx->arena, guess, inference->drops_nulls);
}

const Type *json_inference_schema(JsonInference *inference) {
    return struct_or_empty(inference, &inference->root);
}

Status json_infer_value(Ctx *ctx, SettingList options, Str text, const Type **out) {
    JsonInference *inference;
    TRY(json_inference_new(ctx, options, &inference));
    JsonToken token = begin_valid(&inference->reader, text);
    if (token.kind == JSON_INVALID)
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "Invalid JSON at byte %zu: %s.",
                        inference->reader.position, inference->reader.problem);
    const Guess *root = &inference->root;
    add_value(inference, token, &inference->root);
    if (root->kind == TYPE_STRUCT)
        *out = struct_or_empty(inference, root);
    else if (root->kind == TYPE_ARRAY && root->element->kind == TYPE_STRUCT)
        *out = type_array(ctx->arena, struct_or_empty(inference, root->element), true);
    else if (!(*out = guess_type(ctx->arena, root, inference->drops_nulls)))
        *out = &type_string;
    return OK;
}
