// The sink of a PLAN_WRITE: one file for each of Spark's partitions in each folder, rows in order.
#pragma once

#include "sources/file_encoder.h"
#include "sources/write_target.h"

typedef struct {
    const WriteTarget *target;
    const FileEncoder *encoder;
    FileLayout layout;
    IndexList data_inputs, partition_inputs; // among the input's columns
    size_t most_file_rows;
} WriteRequest;

Sink write_sink_new(Ctx *ctx, const WriteRequest *request);
