// A plug-in for points in the plane. It needs only Firesteel's header:
//     cc -O2 -shared -fPIC $(pkg-config --cflags firesteel) *.c -lm -o libspatial.so
#pragma once

#include <firesteel.h>
#include <math.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

extern const firesteel_host *host;

typedef struct {
    double x, y;
} Point;

// A column of spatial.point, which is a struct of two doubles.
typedef struct {
    double *x, *y;
    const uint64_t *validities[3];
} Points;

Points points_of(const firesteel_column *column);

// False if the point or one of its coordinates is NULL.
static inline bool point_at(const Points *points, size_t row, Point *out) {
    for (int i = 0; i < 3; i++)
        if (points->validities[i] && !(points->validities[i][row / 64] >> row % 64 & 1))
            return false;
    *out = (Point){points->x[row], points->y[row]};
    return true;
}

static inline double distance_between(Point a, Point b) {
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

int register_grid_join(firesteel_scope *scope);

#pragma GCC visibility pop
