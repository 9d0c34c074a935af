#include "formats/options.h"
#include "formats/avro/schema.h"

enum { MOST_RECURSION = 15 };

Status avro_options_parse(Ctx *ctx, SettingList options, bool is_read, AvroOptions *out) {
    *out = (AvroOptions){0};
    bool names_members = false;
    TRY(options_get_flag(ctx, options, "positionalFieldMatching", &out->matches_by_position));
    TRY(options_get_flag(ctx, options, "enableStableIdentifiersForUnionType", &names_members));
    if (names_members)
        out->member_prefix = str_copy(
            ctx->arena, options_get_text(options, "stableIdentifierPrefixForUnionType", "member_"));
    TRY(options_get_integer(ctx, options, "recursiveFieldMaxDepth", &out->most_recursion));
    if (out->most_recursion > MOST_RECURSION)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_STDS_INVALID_OPTION_VALUE__WITH_MESSAGE,
                        "The option `recursiveFieldMaxDepth` is at most %d.", MOST_RECURSION);
    if (is_read)
        return calendar_choose(ctx, options_get(options, "datetimeRebaseMode"),
                               "spark.sql.avro.datetimeRebaseModeInRead",
                               ctx->settings->machine_time_zone, &out->calendar);
    return calendar_choose(ctx, NULL, "spark.sql.avro.datetimeRebaseModeInWrite",
                           ctx->settings->time_zone, &out->calendar);
}
