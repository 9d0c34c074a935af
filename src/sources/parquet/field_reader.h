// Reads one field of a file as a type that the table asks for, assembling nested values.
#pragma once

#include "sources/files/table.h"
#include "sources/parquet/page.h"

typedef struct FieldReader FieldReader;

// For one of a table's data fields, which Spark must be able to read as its type. `field` is set to
// the file's, or to NULL if it has none: then every value is the table's fill. The reader lives in
// `arena`.
Status field_reader_new(Arena *arena, PageSource *source, const FileTable *table, size_t index,
                        const ParquetField **field, FieldReader **out);
void field_reader_start(FieldReader *reader, const RowGroup *group);
// As column_read. The result may also be constant.
Status field_read(FieldReader *reader, Arena *arena, int64_t first, Selection rows,
                  const Vector **out);

// Whether a leaf's values mean the same as they are in `type`, so that its statistics hold too.
bool leaf_is_stored_as(const ParquetField *leaf, const Type *type);
