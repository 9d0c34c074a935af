// The state of an aggregate that keeps a summary of numbers, whose size does not grow with them.
//
// The newest values wait in a buffer, and join the summary 50,000 at a time, as in Spark. Merging
// takes the values that are still waiting one by one, so a group with fewer than that has the same
// summary however its rows were divided.
#pragma once

#include "functions/aggregate.h"

typedef struct {
    void *parts; // in order of value
    size_t count;
    uint64_t carried; // whatever else the rule needs to go on
} Summary;

// The first member of the call's `bound`. Each function writes the parts of its result to `room`,
// which has space for all the parts and values that it is given.
typedef struct DigestRule DigestRule;
struct DigestRule {
    size_t part_size;
    // It may reorder the values.
    Summary (*add)(const DigestRule *rule, Summary summary, double *values, size_t count,
                   void *room);
    // Neither is empty.
    Summary (*combine)(const DigestRule *rule, Summary first, Summary second, void *room);
    // Appends one group's result to call->result.
    void (*give)(Call *call, Summary summary);
};

extern const AggregateOps digest_ops;
