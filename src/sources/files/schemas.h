// The schema of a table whose files each have their own.
#pragma once

#include "sources/files/table.h"

// Gives a STRUCT, or NULL if the file does not say.
typedef Status SchemaReader(Ctx *ctx, const FileTable *table, const FileInfo *file,
                            const Type **out);

// The first file's or, if the option `mergeSchema` or else the setting says so, that of them all.
Status file_schemas_merge(Ctx *ctx, const FileTable *table, const char *setting, SchemaReader *read,
                          const Type **out);
// At any depth, for a writer.
Status check_no_empty_struct(Ctx *ctx, const char *format, const Type *type);

static inline Status raise_bad_footer(Ctx *ctx, const FileInfo *file, const char *problem) {
    return raise_error(ctx, E_FAILED_READ_FILE__CANNOT_READ_FILE_FOOTER,
                       "Cannot read the footer of the file %s: %s.", file->path, problem);
}
