#include "server/connect/plans/translate.h"

#include <zstd.h>

enum { MAX_PLAN_SIZE = 512 << 20 }; // after decompression, as in Spark

Translator translator_new(Query *query, Client *client) {
    Ctx *ctx = query_context(query);
    return (Translator){ctx, ctx->arena, client, connect_reader_new(ctx->arena), query};
}

Status raise_invalid_plan(Translator *translator, const char *problem) {
    TRY(proto_check_syntax(translator->ctx, translator->reader));
    return raise_error(translator->ctx, E_CONNECT_INVALID_PLAN__CANNOT_PARSE,
                       "The plan is invalid: %s.", problem);
}

static Status decompress_with(Translator *translator, ZSTD_DCtx *decoder, Str packed, Text *out) {
    ZSTD_inBuffer input = {packed.data, packed.length, 0};
    for (size_t pending = 1; pending > 0 || input.pos < input.size;) {
        size_t room = ZSTD_DStreamOutSize();
        ZSTD_outBuffer output = {text_room(out, room), room, 0};
        pending = ZSTD_decompressStream(decoder, &output, &input);
        out->length += output.pos;
        if (ZSTD_isError(pending) || (pending > 0 && input.pos == input.size && output.pos < room))
            return raise_invalid_plan(translator, "it cannot be decompressed");
        if (out->length > MAX_PLAN_SIZE)
            return raise_error(translator->ctx, E_CONNECT_INVALID_PLAN__PLAN_SIZE_LARGER_THAN_MAX,
                               "The plan is larger than %d MiB.", MAX_PLAN_SIZE >> 20);
        TRY(check_limits(translator->ctx));
    }
    return OK;
}

static Status decompress(Translator *translator, Str packed, Text *out) {
    ZSTD_DCtx *decoder = ZSTD_createDCtx();
    if (!decoder)
        return raise_out_of_memory(translator->ctx, ZSTD_DStreamOutSize());
    Status status = decompress_with(translator, decoder, packed, out);
    ZSTD_freeDCtx(decoder);
    return status;
}

static Status open_compressed(Translator *translator, Proto *compressed, Proto **relation,
                              Proto **command) {
    enum { HOLDS_RELATION = 1, HOLDS_COMMAND };
    enum { CODEC_ZSTD = 1 };
    int32_t contents = get_CompressedOperation_op_type(compressed);
    if (get_CompressedOperation_compression_codec(compressed) != CODEC_ZSTD ||
        (contents != HOLDS_RELATION && contents != HOLDS_COMMAND))
        return raise_invalid_plan(translator, "it is compressed in an unknown way");
    Text bytes = {translator->arena};
    TRY(decompress(translator, get_CompressedOperation_data(compressed), &bytes));
    if (contents == HOLDS_RELATION)
        *relation = proto_open(translator->reader, "Relation", text_str(&bytes));
    else
        *command = proto_open(translator->reader, "Command", text_str(&bytes));
    return OK;
}

Status open_plan(Translator *translator, Str bytes, Proto **relation, Proto **command) {
    Proto *plan = proto_open(translator->reader, "Plan", bytes);
    *relation = get_Plan_root(plan);
    *command = *relation ? NULL : get_Plan_command(plan);
    if (*relation || *command)
        return OK;
    Proto *compressed = get_Plan_compressed_operation(plan);
    return compressed ? open_compressed(translator, compressed, relation, command)
                      : proto_refuse(translator->ctx, plan);
}

Status prepare_translated(Translator *translator, const Spec *spec) {
    TRY(proto_check(translator->ctx, translator->reader));
    return query_prepare(translator->query, spec);
}

SpecExprList exprs_until_null(Arena *arena, SpecExpr *const *exprs) {
    SpecExprList list = {0};
    while (*exprs)
        list_push(arena, &list, *exprs++);
    return list;
}
