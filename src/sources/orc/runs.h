// ORC's run-length encodings.
#pragma once

#include "sources/orc/stream.h"

typedef enum {
    RUNS_OF_BITS, // each is read as a byte, 0 or 1
    RUNS_OF_BYTES,
    RUNS_UNSIGNED, // these two are read as int64_t
    RUNS_SIGNED,
    RUNS_NONE, // only the stream is used
} OrcRunKind;

typedef struct {
    OrcStream stream;
    OrcRunKind kind;
    bool is_v2;
    size_t next, count; // in the latest run
    int64_t run[ORC_LONGEST_RUN];
} OrcRuns;

void orc_runs_start(OrcRuns *runs, OrcInput *input, FileRange range, OrcRunKind kind, bool is_v2);
Status orc_runs_read(OrcRuns *runs, size_t count, void *out);
Status orc_runs_seek(OrcRuns *runs, Str *positions);

// These end their last run, so that a reader can start at what follows. Integers are in version 2.
void orc_encode_bytes(Text *out, const uint8_t *values, size_t count);
void orc_encode_integers(Text *out, const int64_t *values, size_t count, bool is_signed);
