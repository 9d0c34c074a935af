// What a fuzz target is written with. README.md says how to run one.
#pragma once

#include "session/session.h"

typedef struct FuzzTarget {
    const char *name;
    void (*run)(Query *query, Str input);
    struct FuzzTarget *next;
} FuzzTarget;

void fuzz_register(FuzzTarget *target);

// `FUZZ_TARGET(csv) { ... }` is given `input`, in the arena of `query`, which is the first of a new
// session. That session may touch nothing outside fuzz_folder(), and may not run Python.
#define FUZZ_TARGET(name)                                                                          \
    static void fuzz_##name(Query *query, Str input);                                              \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static FuzzTarget target = {#name, fuzz_##name};                                           \
        fuzz_register(&target);                                                                    \
    }                                                                                              \
    static void fuzz_##name(Query *query, Str input)

// A finding, unless it holds.
#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_fail(#condition))
_Noreturn void fuzz_fail(const char *why);

// Bad input may fail in any way but with an internal error. Returns whether it went well.
bool fuzz_succeeded(const Ctx *ctx, Status status);
// Takes the input's first byte, to pick one of `count` variants with.
size_t fuzz_choose(Str *input, size_t count);

const char *fuzz_folder(void);
// Writes a file in it, whose name may have folders, and gives its path.
const char *fuzz_write_file(Ctx *ctx, const char *name, Str bytes);

// Reads every byte of the rows, as a client's result would.
void fuzz_touch(Ctx *ctx, const Type *schema, const Batch *batch);
// Runs a relation to its end. The query can then run another.
bool fuzz_run(Query *query, const Spec *spec);
// A SPEC_READ. `options` is keys and values in turn, and ends with NULL.
Spec *fuzz_read(Ctx *ctx, const char *format, const char *path, const char *const *options);
// Runs `SELECT expression`, in which the column `input` is the text.
bool fuzz_evaluate(Query *query, const char *expression, Str text);

// libFuzzer's entry points, which replay.c calls where there is no libFuzzer.
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
