// The FlightData messages of an upload, each after two bytes that give its length.
#include "../fuzz.h"

#include "server/flight/service.h"

FUZZ_TARGET(flight) {
    Upload upload = {query_context(query)};
    while (input.length > 2) {
        size_t length = fuzz_choose(&input, 256);
        length += 256 * fuzz_choose(&input, 256);
        length = MIN(length, input.length);
        if (!fuzz_succeeded(upload.ctx, upload_add(&upload, str_slice(input, 0, length))))
            return;
        input = str_slice(input, length, input.length);
    }
    FOR_EACH (batch, upload.rows.batches)
        fuzz_touch(upload.ctx, upload.rows.type, batch);
}
