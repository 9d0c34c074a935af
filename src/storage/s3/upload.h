// Writes an object in parts. Nobody sees it until it is finished, and closing it before undoes it.
#pragma once

#include "storage/file_system.h"

Status s3_create(Ctx *ctx, const char *path, File *out);
