#include "formats/csv/dialect.h"

#include "types/utf8.h"

enum { DEFAULT_MOST_COLUMNS = 20480 };

// A separator may be spelled as \t, in two characters.
static Status read_separator(Ctx *ctx, SettingList options, Str *out) {
    static const char letters[] = "trbf\"'\\", meanings[] = "\t\r\b\f\"'\\";
    const char *given = options_get(options, "sep");
    Str text = given ? str_of(given) : options_get_text(options, "delimiter", ",");
    if (text.length == 0)
        return raise_bad_option(ctx, "The option `sep` cannot be empty.");
    Text separator = {ctx->arena};
    for (size_t i = 0; i < text.length; i++) {
        char next = text.data[i];
        if (str_equal(str_from(text, i), STR("\\u0000"))) {
            next = '\0';
            i = text.length;
        } else if (next == '\\') {
            const char *letter = ++i < text.length ? strchr(letters, text.data[i]) : NULL;
            if (!letter)
                return raise_bad_option(ctx, "The option `sep` has an unknown escape: '%s'.",
                                        text.data);
            next = meanings[letter - letters];
        }
        text_push(&separator, next);
    }
    *out = text_str(&separator);
    return OK;
}

static Status read_character(Ctx *ctx, SettingList options, const char *key, uint32_t *out) {
    const char *given = options_get(options, key);
    if (!given)
        return OK;
    size_t size = 0;
    *out = *given ? utf8_decode(str_of(given), &size) : 0;
    return given[size] ? raise_as(ctx, EXCEPTION_RUNTIME, E_UNNAMED,
                                  "The option `%s` must be one character, not '%s'.", key, given)
                       : OK;
}

static Status read_stray_quotes(Ctx *ctx, SettingList options, StrayQuotes *out) {
    static const char *const names[] = {"STOP_AT_DELIMITER", "STOP_AT_CLOSING_QUOTE",
                                        "BACK_TO_DELIMITER", "SKIP_VALUE", "RAISE_ERROR"};
    Str given = options_get_text(options, "unescapedQuoteHandling", names[0]);
    for (*out = 0; *out < COUNT_OF(names); ++*out)
        if (str_equal_ignoring_case(given, str_of(names[*out])))
            return OK;
    return raise_bad_option(ctx, "The option `unescapedQuoteHandling` cannot be '%s'.", given.data);
}

static Str read_word(Ctx *ctx, SettingList options, const char *key, const char *otherwise) {
    return str_of(str_copy(ctx->arena, options_get_text(options, key, otherwise)));
}

Status csv_dialect_read(Ctx *ctx, SettingList options, bool is_for_writing, CsvDialect *out) {
    *out = (CsvDialect){
        .quote = '"',
        .escape = '\\',
        .null_value = read_word(ctx, options, "nullValue", ""),
        .empty_value = read_word(ctx, options, "emptyValue", is_for_writing ? "\"\"" : ""),
        .not_a_number = read_word(ctx, options, "nanValue", "NaN"),
        .infinity = read_word(ctx, options, "positiveInf", "Inf"),
        .minus_infinity = read_word(ctx, options, "negativeInf", "-Inf"),
        .trims_leading = is_for_writing,
        .trims_trailing = is_for_writing,
        .most_columns = DEFAULT_MOST_COLUMNS,
        .most_characters = -1,
        .escapes_quotes = true,
    };
    TRY(read_separator(ctx, options, &out->separator));
    TRY(read_character(ctx, options, "quote", &out->quote));
    TRY(read_character(ctx, options, "escape", &out->escape));
    out->escape_escape = out->escape == out->quote ? 0 : out->escape;
    TRY(read_character(ctx, options, "charToEscapeQuoteEscaping", &out->escape_escape));
    TRY(read_character(ctx, options, "comment", &out->comment));
    TRY(read_stray_quotes(ctx, options, &out->stray_quotes));
    TRY(options_get_flag(ctx, options, "header", &out->has_header));
    TRY(options_get_flag(ctx, options, "ignoreLeadingWhiteSpace", &out->trims_leading));
    TRY(options_get_flag(ctx, options, "ignoreTrailingWhiteSpace", &out->trims_trailing));
    TRY(options_get_flag(ctx, options, "quoteAll", &out->quotes_all));
    TRY(options_get_flag(ctx, options, "escapeQuotes", &out->escapes_quotes));
    TRY(options_get_integer(ctx, options, "maxColumns", &out->most_columns));
    return options_get_integer(ctx, options, "maxCharsPerColumn", &out->most_characters);
}
