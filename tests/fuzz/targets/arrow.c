// Arrow IPC, as a client sends it and as a file.
#include "../fuzz.h"

#include "vector/arrow/ipc.h"

FUZZ_TARGET(arrow) {
    Ctx *ctx = query_context(query);
    if (fuzz_choose(&input, 2)) {
        fuzz_run(query, fuzz_read(ctx, "arrow", fuzz_write_file(ctx, "input.arrow", input), NULL));
        return;
    }
    const Type *schema;
    BatchList batches = {0};
    if (!fuzz_succeeded(ctx, arrow_read_stream(ctx, input, &schema, &batches)))
        return;
    for (size_t i = 0; i < MIN(batches.count, 20); i++)
        fuzz_touch(ctx, schema, &batches.items[i]);
}
