// The files behind a table source.
#pragma once

#include "sources/files/table.h"

static inline bool source_is_files(const TableSource *source) {
    return source->ops->scan == file_table_scan;
}

// Adds their paths, if it has any.
static inline void source_add_files(Arena *arena, const TableSource *source, NameList *paths) {
    if (source_is_files(source))
        FOR_EACH (file, ((const FileTable *)source)->files)
            list_push(arena, paths, file->info.path);
}
