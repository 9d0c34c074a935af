// Strings with some of their parts exchanged for others.
#include "functions/strings/searcher.h"

#include <unicode/uchar.h>

INLINE bool replace_row(Row row) {
    Str text = arg_str(row, 0), needle = arg_str(row, 1);
    if (needle.length == 0)
        return put_view(row, text);
    AUTO(Searcher) searcher = searcher_of(row.call, text, needle);
    row_text(row);
    size_t done = 0;
    for (Found found; searcher_next(&searcher, done, &found); done = found.end)
        if (!row_append(row, str_slice(text, done, found.start)) ||
            !row_append(row, arg_str(row, 2)))
            return false;
    return done == 0 ? put_view(row, text) : row_append(row, str_from(text, done)) && put_text(row);
}

// \ before each ', and nothing else.
INLINE bool quote_row(Row row) {
    Str text = arg_str(row, 0);
    Text *out = row_text(row);
    text_push(out, '\'');
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '\'')
            text_push(out, '\\');
        text_push(out, text.data[i]);
    }
    text_push(out, '\'');
    return put_text(row);
}

KERNEL(replace, map_rows, replace_row)
KERNEL(quote, map_rows, quote_row)

// ---- One ASCII character for another

typedef struct {
    char bytes[128]; // DROPPED for one that is left out
} AsciiMap;

static const char DROPPED = '\xff';

static AsciiMap *ascii_map_new(Arena *arena) {
    AsciiMap *map = NEW(arena, AsciiMap, 0);
    for (size_t c = 0; c < sizeof map->bytes; c++)
        map->bytes[c] = (char)c;
    return map;
}

INLINE bool put_mapped(Row row, const AsciiMap *map, Str text) {
    char *out = row_bytes(row, text.length);
    if (!out)
        return false;
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        char mapped = map->bytes[(uint8_t)text.data[i]];
        out[length] = mapped;
        length += mapped != DROPPED;
    }
    return put_view(row, (Str){out, length});
}

// ---- translate. The first mention of a character counts, and NUL stands for nothing.

static Status prepare_translate(Call *call) {
    Str from, to;
    if (call->type->collation || !constant_str(call, 1, &from) || !constant_str(call, 2, &to) ||
        !utf8_is_ascii(from) || !utf8_is_ascii(to))
        return OK;
    AsciiMap *map = call->state = ascii_map_new(call->ctx->arena);
    for (size_t i = from.length; i-- > 0;)
        map->bytes[(uint8_t)from.data[i]] = i < to.length && to.data[i] ? to.data[i] : DROPPED;
    return OK;
}

// Takes a character from `text`, and returns what it becomes.
static Str take_translated(const Collator *collator, Str *text, Str from, Str to) {
    Str result = {text->data, utf8_step(*text, 0)};
    size_t widest = 0, first = result.length;
    while (from.length > 0) {
        Str source = take_character(&from), target = to.length > 0 ? take_character(&to) : to;
        size_t width = collator->traits.kind != COLLATOR_BINARY
                           ? collated_prefix(collator, *text, source)
                       : str_starts_with(*text, source) ? source.length
                                                        : 0;
        if (width > widest) {
            widest = width;
            result = str_equal(target, STR("\0")) ? STR("") : target;
        }
    }
    *text = str_from(*text, MAX(widest, first));
    return result;
}

INLINE bool translate_row(Row row) {
    Str text = arg_str(row, 0);
    if (row.call->state && utf8_is_ascii(text))
        return put_mapped(row, row.call->state, text);
    const Collator *collator = collator_of(row.call->type->collation);
    Arena *scratch = row.call->scratch;
    Str from = utf8_make_valid(scratch, arg_str(row, 1)),
        to = utf8_make_valid(scratch, arg_str(row, 2));
    Text *out = row_text(row);
    for (text = utf8_make_valid(scratch, text); text.length > 0;)
        text_append(out, take_translated(collator, &text, from, to));
    return put_text(row);
}

KERNEL(translate, map_rows, translate_row)

// ---- mask. Spark looks at UTF-16 units, so a character beyond U+FFFF is two "others".

typedef enum { MASK_UPPER, MASK_LOWER, MASK_DIGIT, MASK_OTHER, MASK_CLASSES } MaskClass;

typedef struct {
    Str replacements[MASK_CLASSES]; // empty where characters are kept
    const AsciiMap *ascii;          // if they all are ASCII
} Mask;

static MaskClass mask_class(uint32_t point) {
    switch (point > 0xffff ? U_SURROGATE : u_charType((UChar32)point)) {
    case U_UPPERCASE_LETTER: return MASK_UPPER;
    case U_LOWERCASE_LETTER: return MASK_LOWER;
    case U_DECIMAL_DIGIT_NUMBER: return MASK_DIGIT;
    default: return MASK_OTHER;
    }
}

INLINE bool mask_row(Row row) {
    if (arg_is_null(row, 0))
        return put_null(row);
    const Mask *mask = row.call->bound;
    Str text = arg_str(row, 0);
    if (mask->ascii && utf8_is_ascii(text))
        return put_mapped(row, mask->ascii, text);
    Text *out = row_text(row);
    for (size_t at = 0; at < text.length;) {
        uint32_t point = utf8_decode(text, &at);
        Str replacement = mask->replacements[mask_class(point)];
        if (replacement.length == 0)
            utf8_append(out, point);
        for (int unit = 0; unit < U16_LENGTH(point); unit++)
            text_append(out, replacement);
    }
    return put_text(row);
}

KERNEL(mask, map_rows, mask_row)

static Status bind_mask(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    Mask *mask = NEW(arena, Mask, 0);
    bool is_ascii = true;
    for (size_t class = 0; class < MASK_CLASSES; class ++) {
        Str *replacement = &mask->replacements[class];
        TRY(binding_str(binding, class + 1, replacement));
        if (replacement->data && utf8_count(*replacement) != 1)
            return raise_error(binding->ctx, E_DATATYPE_MISMATCH__INPUT_SIZE_NOT_ONE,
                               "Argument %zu of `mask` must be a single character.", class + 2);
        is_ascii &= utf8_is_ascii(*replacement);
    }
    AsciiMap *map = ascii_map_new(arena);
    for (uint32_t c = 0; c < sizeof map->bytes; c++)
        if (mask->replacements[mask_class(c)].data)
            map->bytes[c] = *mask->replacements[mask_class(c)].data;
    mask->ascii = is_ascii ? map : NULL;
    binding->data = mask;
    return OK;
}

const Function replace_functions[] = {
    {.names = "replace",
     .signature = "(str string, search string, replacement string = '') -> string",
     .flags = NEVER_FAILS,
     .bind = bind_searchable,
     .kernel = replace,
     .doc = "`str` with `replacement` in place of each occurrence of `search`.",
     .example = {"replace('firesteel', 'steel', 'fly')", "firefly"}},
    {.names = "translate",
     .signature = "(str string, from string, to string) -> string",
     .flags = NEVER_FAILS,
     .bind = bind_searchable,
     .prepare = prepare_translate,
     .kernel = translate,
     .doc = "`str` with each character of `from` changed to the one at the same place in `to`, or "
            "dropped if `to` is shorter.",
     .example = {"translate('firesteel', 'eit', '31')", "f1r3s33l"}},
    {.names = "mask",
     .signature = "(str strict string, upperChar const strict string = 'X', "
                  "lowerChar const strict string = 'x', digitChar const strict string = 'n', "
                  "otherChar const strict string = null) -> string",
     .flags = NEVER_FAILS | HANDLES_NULLS | ALWAYS_NULLABLE | NAMED_ARGUMENTS,
     .bind = bind_mask,
     .kernel = mask,
     .doc = "`str` with one character in place of each of a class. NULL leaves a class as it is.",
     .example = {"mask('Flat 12b')", "Xxxx nnx"}},
    {.names = "quote",
     .signature = "(str text) -> text",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .kernel = quote,
     .doc = "`str` in single quotes, with a backslash before each of its own.",
     .example = {"quote('flint')", "'flint'"}},
    {0},
};
