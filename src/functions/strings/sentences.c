// sentences, which breaks text as java.text.BreakIterator does. Its rules are not Unicode's: a
// hyphen joins words, and a line break does not end a sentence.
#include "functions/strings/common.h"

#include <unicode/uchar.h>

typedef enum {
    LETTER = 1 << 0,
    LOWER_CASE = 1 << 1,
    DIGIT = 1 << 2,
    SPACE = 1 << 3,
    WITHIN_WORD = 1 << 4,
    WITHIN_NUMBER = 1 << 5,
    BEFORE_NUMBER = 1 << 6,
    AFTER_NUMBER = 1 << 7,
    PERIOD = 1 << 8,
    TERMINATOR = 1 << 9,
    OPENER = 1 << 10,
    CLOSER = 1 << 11,
    PARAGRAPH_END = 1 << 12,
    KANJI = 1 << 13,
    KATAKANA = 1 << 14,
    HIRAGANA = 1 << 15,
    OTHER = 1 << 16,
} Trait;

static unsigned traits_of_category(uint32_t point) {
    uint32_t mask = U_GET_GC_MASK((UChar32)point);
    return mask & U_GC_LL_MASK                    ? LETTER | LOWER_CASE
           : mask & (U_GC_L_MASK | U_GC_MC_MASK)  ? LETTER
           : mask & U_GC_N_MASK                   ? DIGIT
           : mask & (U_GC_ZS_MASK | U_GC_ZL_MASK) ? SPACE
           : mask & (U_GC_PD_MASK | U_GC_PC_MASK) ? WITHIN_WORD
           : mask & U_GC_SC_MASK                  ? BEFORE_NUMBER
           : mask & (U_GC_PS_MASK | U_GC_PI_MASK) ? OPENER
           : mask & (U_GC_PE_MASK | U_GC_PF_MASK) ? CLOSER
                                                  : OTHER;
}

static unsigned traits_of(uint32_t point) {
    switch (point) {
    case '\t':
    case '\n':
    case '\f':
    case '\r': return SPACE;
    case '"':
    case '\'': return WITHIN_WORD | WITHIN_NUMBER | OPENER | CLOSER;
    case '.': return WITHIN_WORD | WITHIN_NUMBER | BEFORE_NUMBER | PERIOD;
    case ',':
    case 0x66b: return WITHIN_NUMBER;
    case '#': return BEFORE_NUMBER;
    case '%':
    case '&':
    case U'¢':
    case 0x66a:
    case U'‰':
    case U'‱': return AFTER_NUMBER;
    case '!':
    case '?':
    case U'।':
    case U'॥':
    case U'。':
    case U'！':
    case U'？': return TERMINATOR;
    case U'．': return PERIOD;
    case U'‧': return WITHIN_WORD;
    case 0x2029: return PARAGRAPH_END;
    case U'ー': return KATAKANA | HIRAGANA;
    case U'々':
    case 0x4e00 ... 0x9fa5:
    case 0xf900 ... 0xfa2d: return KANJI;
    case 0x30a1 ... 0x30fa:
    case 0x30fd:
    case 0x30fe: return KATAKANA;
    case 0x3041 ... 0x3094:
    case 0x309d:
    case 0x309e: return HIRAGANA;
    default: return traits_of_category(point);
    }
}

// Takes a character that has one of the traits, and any marks on it.
static bool take(Str *text, unsigned traits) {
    size_t end = 0;
    if (text->length == 0 || !(traits_of(utf8_decode(*text, &end)) & traits))
        return false;
    do {
        *text = str_from(*text, end);
        end = 0;
    } while (text->length > 0 && U_GET_GC_MASK((UChar32)utf8_decode(*text, &end)) &
                                     (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK));
    return true;
}

static bool take_run(Str *text, unsigned traits) {
    bool any = false;
    while (take(text, traits))
        any = true;
    return any;
}

static bool starts_with(Str text, unsigned traits) { return take(&text, traits); }

// Runs of `traits`, with one `joiner` between each and the next.
static bool take_joined(Str *text, unsigned traits, unsigned joiner) {
    if (!take_run(text, traits))
        return false;
    for (Str rest = *text; take(&rest, joiner) && take_run(&rest, traits);)
        *text = rest;
    return true;
}

static void take_word(Str *text) {
    Str rest = *text;
    if (take(&rest, BEFORE_NUMBER) && starts_with(rest, DIGIT))
        *text = rest;
    if (!starts_with(*text, LETTER | DIGIT)) {
        if (!take_run(text, KANJI) && !take_run(text, KATAKANA) && !take_run(text, HIRAGANA))
            take(text, ~0u);
        return;
    }
    take_joined(text, LETTER, WITHIN_WORD);
    while (take_joined(text, DIGIT, WITHIN_NUMBER))
        if (take(text, AFTER_NUMBER) || !take_joined(text, LETTER, WITHIN_WORD))
            return;
}

// After a period and its closers. What follows the spaces must look like the start of a sentence.
static bool period_ends_sentence(Str *text) {
    if (take_run(text, SPACE) && starts_with(*text, LETTER | KANJI | KATAKANA | HIRAGANA))
        return !starts_with(*text, LOWER_CASE);
    Str rest = *text;
    return take_run(&rest, OPENER | OTHER | WITHIN_WORD | BEFORE_NUMBER | AFTER_NUMBER) &&
           starts_with(rest, LETTER);
}

static void take_sentence(Str *text) {
    while (text->length > 0 && !take(text, PARAGRAPH_END)) {
        if (take(text, TERMINATOR)) {
            take_run(text, TERMINATOR | PERIOD | CLOSER);
            take_run(text, SPACE);
            take(text, PARAGRAPH_END);
            return;
        }
        if (!take(text, PERIOD)) {
            take(text, ~0u);
            continue;
        }
        take_run(text, PERIOD | CLOSER);
        if (period_ends_sentence(text))
            return;
    }
}

static Str take_part(Str *text, void (*advance)(Str *text)) {
    const char *start = text->data;
    advance(text);
    return (Str){start, (size_t)(text->data - start)};
}

// Spark keeps the words whose first UTF-16 unit is a letter or a digit.
static bool is_kept(Str word) {
    uint32_t first = utf8_decode(word, &(size_t){0});
    return first <= 0xffff && u_isalnum((UChar32)first);
}

INLINE bool sentences_row(Row row) {
    Call *call = row.call;
    if (arg_is_null(row, 0))
        return put_null(row);
    if (!arg_is_null(row, 1) && str_equal_ignoring_case(arg_str(row, 1), STR("th")))
        return raise_not_built(call->ctx, "Finding the words of Thai") == OK;
    Vector *sentences = call->result->children[0], *words = sentences->children[0];
    size_t first_sentence = sentences->count;
    for (Str text = utf8_make_valid(call->scratch, arg_str(row, 0)); text.length > 0;) {
        size_t first_word = words->count;
        for (Str sentence = take_part(&text, take_sentence); sentence.length > 0;) {
            Str word = take_part(&sentence, take_word);
            if (is_kept(word))
                strings_push(call, words, word);
        }
        vector_append_span(call->scratch, sentences,
                           (Span){(uint32_t)first_word, (uint32_t)(words->count - first_word)});
    }
    return put_elements_since(row, first_sentence);
}

KERNEL(sentences, map_rows, sentences_row)

const Function sentence_functions[] = {
    {.names = "sentences",
     .signature = "(str string, language text = '', country text = '') -> array<array<string not "
                  "null> not null>",
     .flags = HANDLES_NULLS | ALWAYS_NULLABLE,
     .kernel = sentences,
     .doc = "The sentences of `str`, each as an array of its words.",
     .example = {"sentences('Strike it. Sparks fly!')", "[[Strike, it], [Sparks, fly]]"}},
    {0},
};
