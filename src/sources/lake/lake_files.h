// What a file table asks about the files that a lake table lists.
#pragma once

#include "sources/files/table.h"
#include "sources/lake/lake.h"

static inline FileInfo lake_file_info(const LakeFile *file) {
    enum { NANOS_PER_MILLI = 1000000 };
    int64_t modified = MIN(MAX(file->modified, 0), INT64_MAX / NANOS_PER_MILLI) * NANOS_PER_MILLI;
    return (FileInfo){file->path, ENTRY_FILE, file->size, modified, FILE_NEVER_CHANGES};
}

static inline bool lake_file_is_whole(const LakeFile *file) {
    return !file->skipped && file->deleted_count == 0;
}

// For tables whose files have the same paths.
bool lakes_skip_alike(const LakeTable *a, const LakeTable *b);
// A set for each wanted file that is not whole. The others' have no bits.
Status lake_find_skipped(Task *task, const LakeTable *table, const bool *is_wanted, RowSet **out);
