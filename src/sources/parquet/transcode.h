// Rewrites a page's values from the rarer encodings as PLAIN, so that one decoder serves them all.
#pragma once

#include "sources/parquet/page.h"

// Replaces `values`, of which there are `count`, with their PLAIN form, which may be in `memory`.
// Booleans become one byte each.
Status transcode_to_plain(PageSource *source, const SchemaElement *leaf, ValueEncoding encoding,
                          size_t count, Buffer *memory, Str *values);
