// The FileEncoder of a text format, with the options compression, encoding and lineSep.
#pragma once

#include "sources/write/encoder.h"

typedef struct {
    const char *extension; // such as .csv
    // Adds a batch's rows in UTF-8, each with the line end. Any number of threads call it at once.
    Status (*print)(const void *printer, Ctx *ctx, const Batch *rows, Str line_end, Text *out);
    const void *printer;
    Str header, footer; // a line end is added to each that is not empty
} TextPrinting;

// For a format's own `prepare` to end with.
Status text_prepare_layout(Ctx *ctx, SettingList options, TextPrinting printing,
                           FileLayout *layout);
Status text_encode(Ctx *ctx, Arena *arena, const FileLayout *layout, BatchList rows,
                   EncodedBlock *out);
void text_add_footer(Text *out, const FileLayout *layout, EncodedBlockList blocks);

#define TEXT_ENCODER(prepare)                                                                      \
    { prepare, text_encode, text_add_footer }
