// Writes an object in parts. Nobody sees it until it is finished, and closing it before undoes it.
#pragma once

#include "storage/file_system.h"
#include "vector/wire.h"

Status s3_create(Ctx *ctx, const char *path, File *out);

// Lets another process finish an upload that has been flushed.
void s3_hand_over(File *file, Text *out);
Status s3_take_over(Wire *wire, const char *path, File *out);
