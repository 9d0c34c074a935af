// What a word that is being typed may become.
#pragma once

#include "session/session.h"

typedef struct {
    size_t typed;   // bytes of the word that are before the cursor
    NameList words; // sorted, and as they are to be written
    size_t shared;  // bytes with which all of them begin, letter case aside
} Completions;

// Keywords, functions, databases, tables and columns. `cursor` is an offset in the statement.
Completions complete_word(Query *query, const char *statement, size_t cursor);
