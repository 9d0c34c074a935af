// Detection of dialects, which is not built yet.
#include "sources/csv/table.h"

Status csv_doubt_head(Ctx *ctx UNUSED, const CsvTable *table UNUSED, const char *path UNUSED,
                      Str head UNUSED) {
    return OK;
}
Status csv_doubt_quotes(Ctx *ctx UNUSED, const CsvTable *table UNUSED, const char *path UNUSED,
                        QuoteSigns signs UNUSED) {
    return OK;
}
Status csv_detect_options(Ctx *ctx, const FileTable *files UNUSED, CsvTable *table UNUSED) {
    return raise_not_built(ctx, "autoDetect");
}
Status csv_detect_types(Ctx *ctx, const FileTable *files UNUSED, CsvTable *table UNUSED,
                        bool infers UNUSED, FieldList *fields UNUSED) {
    return raise_not_built(ctx, "autoDetect");
}
ScalarParser *csv_detected_parser(const CsvTable *table UNUSED, const Field *field UNUSED) {
    return NULL;
}
