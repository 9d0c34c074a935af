// What the first lines of a file say about its separator, its title and its header.
#pragma once

#include "formats/csv/scanner.h"

typedef struct {
    char separator;
    char rival;           // another that fits as well, or zero
    size_t agreeing;      // records that have the commonest width; zero if there is one column
    size_t title_lines;   // above the table, blank ones too
    bool has_title;       // one of those has text
    bool is_title_unsure; // it may be a header that lacks some names
    bool lacks_header;    // the table's first row is like those below it
    bool has_late_header; // its second row looks like a header too
} CsvShape;

// `separator` is zero to find it. The head is followed by MEMORY_PADDING.
Status csv_shape_find(Ctx *ctx, Str head, char separator, uint32_t comment, CsvShape *out);
// As an option would spell it.
const char *csv_separator_name(Arena *arena, char separator);
