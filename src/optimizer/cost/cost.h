// What operators cost, in rough nanoseconds. Only the ratios matter.
#pragma once

#include "plan/plan.h"

// A saving too small to be worth changing the order in which rows come out.
enum { NEGLIGIBLE_COST = 10000 };

// The size of a row, in words.
double row_width(ColumnList columns);

double cost_of_building(double rows, double width);
double cost_of_probing(double rows, double table_rows);
double cost_of_emitting(double rows, double width);
double cost_of_grouping(double rows, double groups, double key_width);

// The cost of a whole estimated plan that shrinks when a run-time filter drops rows in its scans.
double cost_of_plan(const Plan *plan);
