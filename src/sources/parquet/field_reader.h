// Reads one field of a file as a type that the table asks for, assembling nested values.
#pragma once

#include "sources/parquet/page.h"

typedef struct FieldReader FieldReader;

// `field` is NULL if the file does not have it, and then every value is NULL. Fails unless Spark
// can read the field as `type`. The reader lives in `arena`.
Status field_reader_new(Arena *arena, PageSource *source, const ParquetField *field,
                        const Type *type, FieldReader **out);
// If the file lacks the field, every value is this literal instead. It may be NULL.
void field_reader_fill(FieldReader *reader, const Vector *fill);
void field_reader_start(FieldReader *reader, const RowGroup *group);
// As column_read. The result may also be constant.
Status field_read(FieldReader *reader, Arena *arena, int64_t first, Selection rows,
                  const Vector **out);

// Whether a leaf's values mean the same as they are in `type`, so that its statistics hold too.
bool leaf_is_stored_as(const ParquetField *leaf, const Type *type);
