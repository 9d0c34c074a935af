// The kernels behind + - * / on dates, times and intervals. operators.c chooses among them.
#pragma once

#include "functions/function.h"

// A date, time or timestamp, and then what is added to it.
Kernel date_plus_days, date_minus_days, date_plus_day_interval, date_plus_months,
    date_plus_interval;
Kernel timestamp_plus_months, timestamp_plus_day_time, timestamp_plus_interval, time_plus_day_time;
// The difference, as a day-time interval or as the older calendar kind, by the call's type.
Kernel date_minus_date, timestamp_minus_timestamp, time_minus_time;

// Intervals of any of the three kinds. A factor or divisor is a BIGINT, a decimal or a DOUBLE, and
// always a DOUBLE for the calendar kind.
Kernel interval_plus_interval, interval_minus_interval, interval_negate;
Kernel interval_times_number, interval_over_number;
// Year-month or day-time only.
Kernel interval_abs, interval_quotient;
