// Taking characters off the ends of a string.
#include "functions/strings/searcher.h"

typedef struct {
    bool start, end;
} TrimForm;

INLINE const TrimForm *trim_form(Row row) { return row.call->function->variant; }

INLINE bool trim_spaces_row(Row row) {
    Str text = arg_str(row, 0);
    while (trim_form(row)->start && text.length > 0 && text.data[0] == ' ')
        text = str_from(text, 1);
    while (trim_form(row)->end && text.length > 0 && text.data[text.length - 1] == ' ')
        text.length--;
    return put_view(row, text);
}

// The most bytes at one end of `text` that are a character of `set`.
INLINE size_t member_width(const Collator *collator, Str text, Str set, bool at_end) {
    if (text.length == 0)
        return 0;
    if (collator->traits.kind == COLLATOR_BINARY) {
        Str character =
            at_end ? str_from(text, utf8_step_back(text, text.length)) : take_character(&text);
        return str_find(set, character) != NOT_FOUND ? character.length : 0;
    }
    size_t widest = 0;
    while (set.length > 0) {
        size_t width =
            (at_end ? collated_suffix : collated_prefix)(collator, text, take_character(&set));
        widest = MAX(widest, width);
    }
    return widest;
}

INLINE bool trim_set_row(Row row) {
    const TrimForm *form = trim_form(row);
    Str text = arg_str(row, 1), set = arg_str(row, 0);
    const Collator *collator = collator_of(row.call->type->collation);
    size_t width;
    while (form->start && (width = member_width(collator, text, set, false)) > 0)
        text = str_from(text, width);
    if (!form->end)
        return put_view(row, text);
    // Spaces that the collation ignores are looked past, and kept.
    bool skips_spaces = collator->traits.trims && str_find(set, STR(" ")) == NOT_FOUND;
    Str kept = skips_spaces ? collator_trimmed(collator, text) : text;
    Str spaces = str_from(text, kept.length);
    while ((width = member_width(collator, kept, set, true)) > 0)
        kept.length -= width;
    if (spaces.length == 0)
        return put_view(row, kept);
    row_text(row);
    return row_append(row, kept) && row_append(row, spaces) && put_text(row);
}

static Status trim(Call *call) {
    return call->argument_count == 1 ? map_rows(call, trim_spaces_row)
                                     : map_rows(call, trim_set_row);
}

static const TrimForm both_ends = {true, true}, start_only = {.start = true},
                      end_only = {.end = true};

#define TRIM(name, parameters, form, ...)                                                          \
    {                                                                                              \
        .names = name, .signature = "(" parameters ") -> string", .flags = NEVER_FAILS,            \
        .bind = bind_searchable, .kernel = trim, .variant = form, __VA_ARGS__                      \
    }

const Function trim_functions[] = {
    TRIM("trim", "str string", &both_ends,
         .doc = "`str` without spaces, or the given characters, at either end. Also "
                "`trim([BOTH | LEADING | TRAILING] characters FROM str)`.",
         .example = {"trim('*-' FROM '*-flint-*')", "flint"}),
    TRIM("trim", "characters string, str string", &both_ends, .label = "TRIM(BOTH $1 FROM $2)"),
    TRIM("ltrim", "str string", &start_only,
         .doc = "`str` without spaces, or the given characters, at its start.",
         .example = {"ltrim('0', '00700')", "700"}),
    TRIM("ltrim", "characters string, str string", &start_only,
         .label = "TRIM(LEADING $1 FROM $2)"),
    TRIM("rtrim", "str string", &end_only,
         .doc = "`str` without spaces, or the given characters, at its end.",
         .example = {"rtrim('0', '00700')", "007"}),
    TRIM("rtrim", "characters string, str string", &end_only, .label = "TRIM(TRAILING $1 FROM $2)"),
    TRIM("btrim", "str string", &both_ends,
         .doc = "`str` without spaces, or the given characters, at either end.",
         .example = {"btrim('00700', '0')", "7"}),
    {.names = "btrim",
     .signature = "(str text, characters text) -> ?",
     .rewrite = "trim(characters, str)"},
    {0},
};
