// Puts variants back together from the typed columns that a writer shredded them into.
#pragma once

#include "sources/parquet/page.h"

// `parts` is the group `field` read as a flat struct, with its own types. The result is a VARIANT.
Status variant_unshred(const PageSource *source, Arena *arena, const ParquetField *field,
                       const Vector *parts, const Vector **out);
