// Writes tags and text, laid out and escaped as Spark's XML writer does.
#pragma once

#include "base/context.h"

// Set the first five fields. The first failure is kept in `status`, and later calls do no harm.
typedef struct {
    Ctx *ctx;
    Text *out;
    Str indent; // empty to put everything on one line
    bool checks_names;
    size_t depth;
    Status status;
    bool has_begun;
    bool is_in_tag;    // the `>` of a start tag is yet to come
    bool has_children; // the innermost open element has
} Markup;

void markup_open(Markup *markup, Str name);
void markup_attribute(Markup *markup, Str name, Str value); // before any content
void markup_text(Markup *markup, Str text);
void markup_close(Markup *markup, Str name);
