// Strings to and from the bytes of a character set, by ICU's converters.
#include "base/settings.h"
#include "functions/strings/common.h"

#include <unicode/ucnv.h>

typedef struct {
    bool allows_any_charset;
    bool replaces_errors;
} CodingRules;

// Java writes big-endian whatever the machine, and a byte order mark only for plain UTF-16.
typedef struct {
    const char *name;
    const char *encoder;
    Str mark;
    bool extends_ascii;
} Charset;

static const Charset standard_charsets[] = {
    {"UTF-8", .extends_ascii = true},
    {"US-ASCII", .extends_ascii = true},
    {"ISO-8859-1", .extends_ascii = true},
    {"UTF-16BE"},
    {"UTF-16LE"},
    {"UTF-16", "UTF-16BE", {"\xfe\xff", 2}},
    {"UTF-32", "UTF-32BE"},
};

// The character set that the last row named.
typedef struct {
    char name[UCNV_MAX_CONVERTER_NAME_LENGTH];
    Charset charset;
    UConverter *converter;
} Coder;

static void coder_close(void *coder) { ucnv_close(((Coder *)coder)->converter); }

static Status prepare_coder(Call *call) {
    call->state = NEW(call->ctx->arena, Coder, 0);
    arena_defer(call->ctx->arena, coder_close, call->state);
    return OK;
}

static bool find_charset(const CodingRules *rules, const char *name, Charset *out) {
    *out = (Charset){name};
    for (size_t i = 0; i < COUNT_OF(standard_charsets); i++) {
        const char *standard = standard_charsets[i].name;
        if (rules->allows_any_charset ? ucnv_compareNames(name, standard) == 0
                                      : name_equal_ignoring_case(name, standard)) {
            *out = standard_charsets[i];
            return true;
        }
    }
    // ICU would take any other punctuation as options, or as the path of a file.
    for (const char *at = name; *at; at++)
        if (!ascii_is_word(*at) && *at != '-')
            return false;
    return rules->allows_any_charset && *name;
}

static UConverter *converter_open(const char *name, const CodingRules *rules) {
    UErrorCode status = U_ZERO_ERROR;
    UConverter *converter = ucnv_open(name, &status);
    if (rules->replaces_errors) {
        ucnv_setSubstString(converter, u"?", 1, &status);
    } else {
        ucnv_setFromUCallBack(converter, UCNV_FROM_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
        ucnv_setToUCallBack(converter, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
    }
    return converter;
}

static Status coder_select(Call *call, Str name) {
    Coder *coder = call->state;
    if (coder->converter && str_equal(name, str_of(coder->name)))
        return OK;
    coder_close(coder);
    *coder = (Coder){0};
    copy_bytes(coder->name, name.data, MIN(name.length, sizeof coder->name - 1));
    if (strlen(coder->name) == name.length &&
        find_charset(call->bound, coder->name, &coder->charset)) {
        bool is_special = call->type->kind == TYPE_BINARY && coder->charset.encoder;
        coder->converter =
            converter_open(is_special ? coder->charset.encoder : coder->charset.name, call->bound);
    }
    if (coder->converter)
        return OK;
    return raise_error(call->ctx, E_INVALID_PARAMETER_VALUE__CHARSET,
                       "'%.*s' is not a character set. There are UTF-8, US-ASCII, ISO-8859-1, "
                       "UTF-16, UTF-16BE, UTF-16LE and UTF-32.",
                       STR_ARGUMENTS(name));
}

static bool is_same_in_utf8(const Charset *charset, Str text) {
    return charset->extends_ascii &&
           (utf8_is_ascii(text) ||
            (charset->name == standard_charsets->name && utf8_is_valid(text)));
}

// Encodes or decodes, by the type of the result.
static bool convert_row(Row row) {
    enum { MOST_GROWTH = 4, MOST_FRAMING = 16 };
    Call *call = row.call;
    const Coder *coder = call->state;
    if (coder_select(call, arg_str(row, 1)) != OK)
        return false;
    Str text = arg_str(row, 0);
    if (text.length == 0 || is_same_in_utf8(&coder->charset, text))
        return put_view(row, text);
    bool encodes = call->type->kind == TYPE_BINARY;
    if (encodes)
        text = utf8_make_valid(call->scratch, text);
    size_t capacity = MOST_GROWTH * text.length + MOST_FRAMING;
    Text *out = row_text(row);
    if (out->capacity <= capacity + MOST_FRAMING && !call_grow_text(call, capacity + MOST_FRAMING))
        return false;
    text_append(out, encodes ? coder->charset.mark : STR(""));
    char *room = out->data + out->length;
    UErrorCode status = U_ZERO_ERROR;
    int32_t length =
        encodes ? ucnv_fromAlgorithmic(coder->converter, UCNV_UTF8, room, (int32_t)capacity,
                                       text.data, (int32_t)text.length, &status)
                : ucnv_toAlgorithmic(UCNV_UTF8, coder->converter, room, (int32_t)capacity,
                                     text.data, (int32_t)text.length, &status);
    if (U_FAILURE(status))
        return row_raise(row, E_MALFORMED_CHARACTER_CODING, "A value cannot be %s %s.",
                         encodes ? "written in" : "read as", coder->name);
    out->length += (size_t)length;
    return put_text(row);
}

KERNEL(convert, map_rows, convert_row)

static Status bind_coding(Binding *binding) {
    Ctx *ctx = binding->ctx;
    binding->data = NEW(ctx->arena, CodingRules, setting_flag(ctx, "spark.sql.legacy.javaCharsets"),
                        setting_flag(ctx, "spark.sql.legacy.codingErrorAction"));
    return OK;
}

const Function charset_functions[] = {
    {.names = "encode",
     .signature = "(str text, charset text) -> binary",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_coding,
     .prepare = prepare_coder,
     .kernel = convert,
     .doc =
         "The bytes of `str` in UTF-8, US-ASCII, ISO-8859-1, UTF-16, UTF-16BE, UTF-16LE or UTF-32.",
     .example = {"hex(encode('fjä', 'ISO-8859-1'))", "666AE4"}},
    {.names = "decode",
     .signature = "(bytes binary, charset text) -> text",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_coding,
     .prepare = prepare_coder,
     .kernel = convert,
     .doc =
         "The string that `bytes` hold in `charset`. With more arguments, `decode(value, search, "
         "result, ..., default)` gives the result after the first search that equals `value`.",
     .example = {"decode(X'666AE4', 'ISO-8859-1')", "fjä"}},
    {0},
};
