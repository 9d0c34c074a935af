#include "sources/codec.h"

#include "sources/files/share.h"
#include "sources/lake/data_write.h"
#include "sources/write/sink.h"

static Status raise_unknown(Wire *wire, const char *name) {
    TRY(wire_check(wire));
    return raise_error(wire->ctx, E_INTERNAL_ERROR, "This worker cannot decode `%s`.", name);
}

Status source_decode(Wire *wire, SourceCache *cache, TableSource **out) {
    const char *name = wire_take_text(wire);
    return strcmp(name, "files") == 0 ? file_share_decode(wire, cache, out)
                                      : raise_unknown(wire, name);
}

Status write_decode(Wire *wire, bool is_first, Text *report, Sink *out) {
    const char *name = wire_take_text(wire);
    return strcmp(name, "files") == 0        ? write_sink_decode(wire, is_first, report, out)
           : strcmp(name, "data files") == 0 ? data_write_decode(wire, report, out)
                                             : raise_unknown(wire, name);
}
