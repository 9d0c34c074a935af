#include "streaming/sources/source.h"

#include "encoding/json.h"
#include "sources/kafka/kafka.h"
#include "sources/rate.h"
#include "types/number_text.h"

#include <inttypes.h>

Status stream_source_open(Ctx *ctx, const StreamMark *mark, const Type *schema,
                          StreamSource **out) {
    const char *format = mark->source.format;
    SourceOpener *open = mark->python                                ? python_stream_open
                         : format_is_rate(format)                    ? rate_stream_open
                         : format_is_kafka(format)                   ? kafka_stream_open
                         : name_equal_ignoring_case(format, "delta") ? delta_stream_open
                                                                     : file_stream_open;
    return open(ctx, mark, schema, out);
}

Status offset_integer(Ctx *ctx, const char *offset, const char *key, int64_t *out) {
    const Json *value;
    TRY(json_parse(ctx, ctx->arena, str_of(offset ? offset : "null"), &value));
    value = key ? json_member(value, key) : value;
    if (json_is(value, JSON_NUMBER) && integer_parse(value->text, out))
        return OK;
    return raise_error(ctx, E_CANNOT_LOAD_STATE_STORE__CANNOT_READ_CHECKPOINT,
                       "The checkpoint has the offset %s, which is not one of this source.",
                       offset ? offset : "null");
}

Status option_at_least(Ctx *ctx, SettingList options, const char *key, int64_t least,
                       int64_t *out) {
    const char *text = options_get(options, key);
    if (text && (!integer_parse(str_of(text), out) || *out < least))
        return raise_bad_option(
            ctx,
            "Invalid value '%s' for option '%s': it must be a whole number of at least %" PRId64
            ".",
            text, key, least);
    return OK;
}

Status option_byte_size(Ctx *ctx, SettingList options, const char *key, int64_t *out) {
    const char *text = options_get(options, key);
    if (text && (!parse_byte_size(text, out) || *out <= 0))
        return raise_bad_option(
            ctx, "Invalid value '%s' for option '%s': it must be a size such as 10g.", text, key);
    return OK;
}

Status option_duration(Ctx *ctx, SettingList options, const char *key, int64_t unit, int64_t *out) {
    const char *text = options_get(options, key);
    if (!text)
        return OK;
    if (!parse_duration(text, out) || *out < 0 || *out > INT64_MAX / 2000 / unit)
        return raise_bad_option(
            ctx, "Invalid value '%s' for option '%s': it must be a time such as 30s or 7d.", text,
            key);
    *out *= ascii_is_digit(text[strlen(text) - 1]) ? unit : 1;
    return OK;
}
