// The point type and its functions.
#include "spatial.h"

#include <string.h>

const firesteel_host *host;

Points points_of(const firesteel_column *column) {
    const firesteel_column *x = host->child(column, 0), *y = host->child(column, 1);
    return (Points){host->values(x),
                    host->values(y),
                    {host->validity(column), host->validity(x), host->validity(y)}};
}

static int st_point(firesteel_scope *scope, const firesteel_batch *in, firesteel_column *result) {
    (void)scope;
    Points points = points_of(result);
    memcpy(points.x, host->values(in->columns[0]), in->rows * sizeof(double));
    memcpy(points.y, host->values(in->columns[1]), in->rows * sizeof(double));
    return 0;
}

// It serves st_x and st_y, whose data says which.
static int st_coordinate(firesteel_scope *scope, const firesteel_batch *in,
                         firesteel_column *result) {
    bool wants_x = *(const char *)host->data(scope) == 'x';
    Points points = points_of(in->columns[0]);
    double *values = host->values(result);
    Point point;
    for (size_t row = 0; row < in->rows; row++)
        if (point_at(&points, row, &point))
            values[row] = wants_x ? point.x : point.y;
        else
            host->set_null(scope, result, row);
    return 0;
}

static int st_distance(firesteel_scope *scope, const firesteel_batch *in,
                       firesteel_column *result) {
    Points first = points_of(in->columns[0]), second = points_of(in->columns[1]);
    double *distances = host->values(result);
    Point a, b;
    for (size_t row = 0; row < in->rows; row++)
        if (point_at(&first, row, &a) && point_at(&second, row, &b))
            distances[row] = distance_between(a, b);
        else
            host->set_null(scope, result, row);
    return 0;
}

static int st_dwithin(firesteel_scope *scope, const firesteel_batch *in, firesteel_column *result) {
    Points first = points_of(in->columns[0]), second = points_of(in->columns[1]);
    const double *radii = host->values(in->columns[2]);
    uint8_t *is_within = host->values(result);
    Point a, b;
    for (size_t row = 0; row < in->rows; row++)
        if (point_at(&first, row, &a) && point_at(&second, row, &b))
            is_within[row] = distance_between(a, b) <= radii[row];
        else
            host->set_null(scope, result, row);
    return 0;
}

// ---- st_centroid_agg

typedef struct {
    Point sum;
    int64_t count;
} Centroid;

static int centroid_merge(firesteel_scope *scope, void *into, const void *from) {
    (void)scope;
    Centroid *a = into;
    const Centroid *b = from;
    *a = (Centroid){{a->sum.x + b->sum.x, a->sum.y + b->sum.y}, a->count + b->count};
    return 0;
}

static int centroid_update(firesteel_scope *scope, const firesteel_batch *in, void *const *states) {
    Points points = points_of(in->columns[0]);
    Centroid one = {.count = 1};
    for (size_t row = 0; row < in->rows; row++)
        if (point_at(&points, row, &one.sum))
            centroid_merge(scope, states[row], &one);
    return 0;
}

static int centroid_finish(firesteel_scope *scope, const void *state, firesteel_column *result,
                           size_t row) {
    const Centroid *centroid = state;
    if (centroid->count == 0) {
        host->set_null(scope, result, row);
        return 0;
    }
    Points points = points_of(result);
    points.x[row] = centroid->sum.x / (double)centroid->count;
    points.y[row] = centroid->sum.y / (double)centroid->count;
    return 0;
}

// ---- Loading

#define SCALAR(function) .flags = FIRESTEEL_NEVER_FAILS, .scalar = function

static const firesteel_function functions[] = {
    {sizeof *functions, "st_point", "(x double, y double) -> spatial.point",
     "The point with these coordinates.", SCALAR(st_point)},
    {sizeof *functions, "st_x", "(point spatial.point) -> double", "The first coordinate.",
     SCALAR(st_coordinate), .data = "x"},
    {sizeof *functions, "st_y", "(point spatial.point) -> double", "The second coordinate.",
     SCALAR(st_coordinate), .data = "y"},
    {sizeof *functions, "st_distance", "(a spatial.point, b spatial.point) -> double",
     "The straight distance between two points.", SCALAR(st_distance)},
    {sizeof *functions, "st_dwithin",
     "(a spatial.point, b spatial.point, radius double) -> boolean",
     "Whether two points are at most `radius` apart.", SCALAR(st_dwithin)},
    {sizeof *functions, "st_centroid_agg", "(point spatial.point) -> spatial.point",
     "The mean of the points.", .state_size = sizeof(Centroid), .update = centroid_update,
     .merge = centroid_merge, .finish = centroid_finish},
};

static int load(const firesteel_host *table, firesteel_scope *scope) {
    static const firesteel_type point = {sizeof point, "spatial.point",
                                         "struct<x: double, y: double>", "{\"edges\":\"planar\"}"};
    host = table;
    if (host->register_type(scope, &point))
        return 1;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (host->register_function(scope, &functions[i]))
            return 1;
    return register_grid_join(scope);
}

FIRESTEEL_PLUGIN("spatial", load)
