#include "sources/text/writer.h"

#include "formats/options.h"
#include "sources/text/transcoder.h"

typedef struct {
    TextPrinting printing;
    StreamCodec codec;
    const char *charset;
    Str line_end;
    Str footer, nothing; // as they are written
} TextOutput;

// `mark` is in the file's character set already.
static Status encode_line(Ctx *ctx, const TextOutput *output, Str mark, Str line, Str *out) {
    Text text = {ctx->arena}, bytes = {ctx->arena};
    text_append(&text, line);
    if (line.length > 0)
        text_append(&text, output->line_end);
    TRY(charset_encode(ctx, ctx->arena, output->charset, text_str(&text), out));
    text_append(&bytes, mark);
    text_append(&bytes, *out);
    return bytes.length > 0 ? stream_compress(ctx, ctx->arena, output->codec, text_str(&bytes), out)
                            : OK;
}

static const char *first_option(SettingList options, const char *key, const char *other_key) {
    const char *value = options_get(options, key);
    return value ? value : options_get(options, other_key);
}

// The codec that Hadoop's keys ask for, by their present names or their old ones; or NULL.
static const char *hadoop_codec(Ctx *ctx, SettingList options) {
    options = options_with_settings(ctx, options, "mapred");
    const char *compresses = first_option(options, "mapreduce.output.fileoutputformat.compress",
                                          "mapred.output.compress");
    const char *codec = first_option(options, "mapreduce.output.fileoutputformat.compress.codec",
                                     "mapred.output.compression.codec");
    if (!compresses || !name_equal_ignoring_case(compresses, "true"))
        return NULL;
    return codec ? codec : "deflate";
}

Status text_prepare_layout(Ctx *ctx, SettingList options, TextPrinting printing,
                           FileLayout *layout) {
    TextOutput *output = NEW(ctx->arena, TextOutput, printing);
    const char *codec = first_option(options, "compression", "codec");
    codec = codec ? codec : hadoop_codec(ctx, options);
    output->line_end = str_of(str_copy(ctx->arena, options_get_text(options, "lineSep", "\n")));
    if (output->line_end.length == 0)
        return raise_bad_option(ctx, "The option `lineSep` cannot be empty.");
    if (codec)
        TRY(stream_codec_find(ctx, codec, &output->codec));
    TRY(charset_resolve(ctx, first_option(options, "encoding", "charset"), &output->charset));
    layout->extension =
        arena_printf(ctx->arena, "%s%s", printing.extension, stream_codec_extension(output->codec));
    layout->prepared = output;
    TRY(encode_line(ctx, output, charset_mark(output->charset), printing.header, &layout->header));
    TRY(encode_line(ctx, output, STR(""), printing.footer, &output->footer));
    return stream_compress(ctx, ctx->arena, output->codec, STR(""), &output->nothing);
}

Status text_encode(Ctx *ctx, Arena *arena, const FileLayout *layout, BatchList rows,
                   EncodedBlock *out) {
    const TextOutput *output = layout->prepared;
    Text text = {arena};
    FOR_EACH (batch, rows) {
        TRY(check_limits(ctx));
        TRY(output->printing.print(output->printing.printer, ctx, batch, output->line_end, &text));
        if (batch == rows.items) // growing step by step would leave a copy behind each time
            text_room(&text, text.length * (rows.count - 1));
    }
    Str bytes;
    TRY(charset_encode(ctx, arena, output->charset, text_str(&text), &bytes));
    return stream_compress(ctx, arena, output->codec, bytes, &out->bytes);
}

// A compressed file with no text still needs a member.
void text_add_footer(Text *out, const FileLayout *layout, EncodedBlockList blocks) {
    const TextOutput *output = layout->prepared;
    bool is_empty = blocks.count == 0 && layout->header.length == 0 && output->footer.length == 0;
    text_append(out, is_empty ? output->nothing : output->footer);
}
