// An Avro file: its header, the schema in that, and its blocks. It is read as a table,
// with a schema to resolve it to, and whole.
#include "../fuzz.h"

#include "formats/avro/container.h"

FUZZ_TARGET(avro) {
    static const char *const recursive[] = {"recursiveFieldMaxDepth", "2", NULL};
    static const char *const resolved[] = {
        "avroSchema",
        "{\"type\":\"record\",\"name\":\"r\",\"fields\":[{\"name\":\"k\",\"type\":[\"null\","
        "\"double\"]},{\"name\":\"v\",\"type\":[\"null\",\"long\",\"bytes\"],\"default\":null}]}",
        NULL};
    Ctx *ctx = query_context(query);
    size_t variant = fuzz_choose(&input, 3);
    AvroFile file;
    if (variant > 0)
        fuzz_run(query, fuzz_read(ctx, "avro", fuzz_write_file(ctx, "input.avro", input),
                                  variant == 1 ? recursive : resolved));
    else if (fuzz_succeeded(ctx, avro_file_read(ctx, input, &file)))
        fuzz_touch(ctx, file.type, &file.rows);
}
