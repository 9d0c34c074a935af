// Each record gets a guess of its own, since only within one element does a repeated name mean an
// array. That guess is then merged into the one for all records.
#include "formats/xml/xml_format.h"
#include "types/datetime/text.h"
#include "types/number_text.h"

struct XmlInference {
    Ctx *ctx;
    XmlOptions options;
    RecordPolicy policy;
    bool infers_types, prefers_decimal, prefers_ntz;
    Text name, folded;
    Guess root;
};

Status xml_inference_new(Ctx *ctx, SettingList options, XmlInference **out) {
    XmlInference *inference = *out =
        NEW(ctx->arena, XmlInference, ctx, .infers_types = true, .name = {ctx->arena},
            .folded = {ctx->arena}, .root = {TYPE_STRUCT},
            .prefers_ntz = timestamp_type_of_session(ctx)->kind == TYPE_TIMESTAMP_NTZ);
    Spelling *spelling = &inference->options.spelling;
    TRY(xml_options_read(ctx, options, FOR_PARSING, &inference->options));
    TRY(record_policy_read(ctx, options, NULL, &inference->policy));
    TRY(options_get_flag(ctx, options, "inferSchema", &inference->infers_types));
    TRY(options_get_flag(ctx, options, "prefersDecimal", &inference->prefers_decimal));
    TRY(spelling_prepare(spelling, TYPE_DATE));
    TRY(spelling_prepare(spelling, TYPE_TIMESTAMP_NTZ));
    return spelling_prepare(spelling, TYPE_TIMESTAMP);
}

// ---- Merging

static Guess *find_member(XmlInference *inference, const Guess *guess, Str name) {
    return map_get(&guess->members_by_name,
                   xml_fold_name(&inference->options, name, &inference->folded));
}

// A member keeps the spelling of its name that came first.
static Guess *add_member(XmlInference *inference, Arena *arena, Guess *guess, Str name) {
    size_t count = guess->members.count;
    Guess *member =
        guess_member(arena, guess, xml_fold_name(&inference->options, name, &inference->folded));
    if (guess->members.count > count)
        member->name = str_copy(arena, name);
    return member;
}

// Leaves it as if it had seen nothing, and returns what it was.
static Guess take_guess(Guess *guess) {
    Guess taken = *guess;
    *guess = (Guess){.name = taken.name};
    return taken;
}

static Guess *as_array(Arena *arena, Guess *guess) {
    if (guess->kind != TYPE_ARRAY) {
        Guess element = take_guess(guess);
        *guess_add_array(arena, guess) = element;
    }
    return guess->element;
}

// An array absorbs a single value, and a struct with a value tag absorbs a scalar.
static void merge(XmlInference *inference, Arena *arena, Guess *guess, const Guess *other) {
    Str value_tag = inference->options.value_tag;
    bool is_struct = guess->kind == TYPE_STRUCT, other_is_struct = other->kind == TYPE_STRUCT;
    if (other->kind == TYPE_VOID)
        return;
    if (guess->kind == TYPE_ARRAY || other->kind == TYPE_ARRAY) {
        merge(inference, arena, as_array(arena, guess),
              other->kind == TYPE_ARRAY ? other->element : other);
    } else if (other_is_struct && (is_struct || guess->kind == TYPE_VOID)) {
        guess->kind = TYPE_STRUCT;
        FOR_EACH (member, other->members)
            merge(inference, arena, add_member(inference, arena, guess, str_of((*member)->name)),
                  *member);
    } else if (is_struct && find_member(inference, guess, value_tag)) {
        merge(inference, arena, find_member(inference, guess, value_tag), other);
    } else if (other_is_struct && find_member(inference, other, value_tag)) {
        Guess scalar = take_guess(guess);
        merge(inference, arena, guess, other);
        merge(inference, arena, guess, &scalar);
    } else {
        guess_merge(arena, guess, other);
    }
}

// ---- One record

static TypeKind moment_kind(XmlInference *inference, Str text) {
    Spelling *spelling = &inference->options.spelling;
    int32_t days;
    int64_t micros;
    if (spelling_parse_date(spelling, text, &days))
        return TYPE_DATE;
    if (inference->prefers_ntz && spelling_parse_timestamp_ntz(spelling, text, &micros))
        return TYPE_TIMESTAMP_NTZ;
    return spelling_parse_timestamp(spelling, text, &micros) ? TYPE_TIMESTAMP : TYPE_STRING;
}

static Guess guess_text(XmlInference *inference, Str text) {
    Guess guess = {0};
    if (inference->options.trims)
        text = str_trim_blanks(text);
    if (!inference->infers_types || text.length == 0)
        return (Guess){inference->infers_types ? TYPE_VOID : TYPE_STRING};
    Str digits = str_from(text, text.length > 1 && strchr("+-", text.data[0]));
    bool is_numeral = (ascii_is_digit(digits.data[0]) || digits.data[0] == '.') &&
                      !strchr("dDfF", text.data[text.length - 1]);
    char room[GROUPED_NUMBER_SIZE];
    int64_t integer;
    double real;
    if (is_numeral && integer_parse(digits, &integer))
        guess_add(&guess, TYPE_BIGINT);
    else if (inference->prefers_decimal && guess_add_decimal(&guess, number_ungroup(text, room)))
        return guess;
    else if (is_numeral && double_parse(digits, &real))
        guess_add(&guess, TYPE_DOUBLE);
    else if (boolean_parse_strictly(text, &(bool){0}))
        guess_add(&guess, TYPE_BOOLEAN);
    else
        guess_add(&guess, moment_kind(inference, text));
    return guess;
}

static Guess guess_node(XmlInference *inference, Arena *arena, const XmlNode *node);

// The scanner has limited the depth.
static Guess guess_fields(XmlInference *inference, Arena *arena, const XmlNode *element) {
    const XmlOptions *options = &inference->options;
    Guess guess = {TYPE_STRUCT};
    const XmlNode *node = options->excludes_attributes ? xml_content(element) : element + 1;
    for (; node->kind != XML_CLOSE; node += xml_node_count(node)) {
        if (node->kind == XML_TEXT && xml_is_blank(node->text))
            continue;
        Guess value = guess_node(inference, arena, node);
        size_t count = guess.members.count;
        Guess *member =
            add_member(inference, arena, &guess, xml_field_name(options, node, &inference->name));
        value.name = member->name;
        if (guess.members.count > count)
            *member = value;
        else
            merge(inference, arena, as_array(arena, member), &value);
    }
    return guess;
}

static Guess guess_node(XmlInference *inference, Arena *arena, const XmlNode *node) {
    if (node->kind != XML_ELEMENT)
        return guess_text(inference, node->text);
    Guess guess = guess_fields(inference, arena, node);
    const Guess *value = find_member(inference, &guess, inference->options.value_tag);
    if (guess.members.count == 1 && value && value->kind < TYPE_ARRAY)
        return *value;
    return guess.members.count > 0 ? guess : (Guess){0};
}

void xml_inference_add(XmlInference *inference, Arena *scratch, const XmlNode *record) {
    Guess guess = guess_fields(inference, scratch, record);
    merge(inference, inference->ctx->arena, &inference->root, &guess);
}

Status xml_inference_add_malformed(XmlInference *inference, Str text, const char *problem) {
    return guess_add_malformed(inference->ctx, &inference->root, &inference->policy, text, problem);
}

void xml_inference_merge(XmlInference *inference, const XmlInference *other) {
    merge(inference, inference->ctx->arena, &inference->root, &other->root);
}

const Type *xml_inference_schema(const XmlInference *inference) {
    return guess_schema(inference->ctx->arena, &inference->root, false);
}
