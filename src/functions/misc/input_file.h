// The input_file_ functions. Where rows come from files, the analyzer puts a column in their place.
#pragma once

#include "functions/function.h"

// An entry's `variant`.
typedef enum { INPUT_FILE_NAME, INPUT_FILE_BLOCK_START, INPUT_FILE_BLOCK_LENGTH } InputFileFact;

// Gives the value for rows that come from no file.
Status bind_input_file(Binding *binding);
