// A query's first rows as text, exactly as DataFrame.show() and notebooks print them.
#pragma once

#include "session/session.h"

typedef struct {
    size_t rows;     // the most to show
    size_t truncate; // the most characters in a cell; 0 for no limit, which also aligns left
    bool vertical;   // a line for each value
    bool html;
} ShowOptions;

// Runs a prepared query for at most one row more than is shown.
Status show_query(Query *query, const ShowOptions *options, Text *out);
