// The built-in file formats. A new one gets a line here and a place in source.c's list.
#pragma once

#include "sources/files/table.h"

extern const FileFormat arrow_format;
extern const FileFormat avro_format;
extern const FileFormat binary_file_format;
extern const FileFormat csv_format;
extern const FileFormat json_format;
extern const FileFormat orc_format;
extern const FileFormat parquet_format;
extern const FileFormat text_format;
extern const FileFormat xml_format;

// By its name, in any letter case.
Status file_format_find(Ctx *ctx, const char *name, const FileFormat **out);
bool format_is_files(const char *name); // one of those

// For the folder of a stream: a pattern that matches nothing is no error.
#define FILES_MAY_BE_ABSENT_OPTION "firesteel.filesMayBeAbsent"
