// The sink of a PLAN_WRITE: one file for each of Spark's partitions in each folder, rows in order.
#pragma once

#include "sources/codec.h"
#include "sources/write/encoder.h"
#include "sources/write/target.h"

typedef struct {
    const char *path;
    int64_t size;
    size_t row_count;
    Batch keys; // one row: the values of the partition inputs
    EncodedBlockList blocks;
} FinishedFile;

typedef LIST(FinishedFile) FinishedFileList;

typedef struct {
    const WriteTarget *target;
    const FileEncoder *encoder;
    FileLayout layout;
    IndexList data_inputs, partition_inputs; // among the input's columns
    size_t most_file_rows;
    bool joins_partitions; // all rows count as one partition's

    // Optional, for a table with a log. Its files are written in place, and nothing is committed.
    const void *owner;
    Status (*check)(Task *task, const void *owner, const Batch *rows);
    Status (*take_files)(Ctx *ctx, const void *owner, FinishedFileList files);
    bool keeps_schema; // with those: no rows make a file all the same

    // For a cluster: what the encoder was prepared from.
    const char *format;
    SettingList options;
    // On a worker: takes the place of the commit.
    Text *report;
    bool follows_others; // another task has the first partition
} WriteRequest;

// By the option `maxRecordsPerFile` or its setting; SIZE_MAX for none.
Status write_row_limit(Ctx *ctx, SettingList options, size_t *out);
Sink write_sink_new(Ctx *ctx, const WriteRequest *request);
const WriteRequest *write_sink_request(const void *shared);

// ---- codec.c

extern const WriteCodec write_sink_codec;
Status write_sink_decode(Wire *wire, bool is_first, Text *report, Sink *out);
void write_report_files(const WriteRequest *request, NameList folders, FileList files);
