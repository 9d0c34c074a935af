"""PySpark's numbers for the kinds of function. An older PySpark lacks names for some of them."""

# One value for each row or group.
PLAIN, COERCED = 100, 101
SCALAR_PANDAS, SCALAR_ARROW = 200, 250
ITERATOR_PANDAS, ITERATOR_ARROW = 204, 251
AGGREGATE_PANDAS, AGGREGATE_ARROW = 202, 252

# Any rows for a partition, a group or two groups.
MAP_PANDAS = 205
GROUP_PANDAS, GROUP_ARROW = 201, 209
GROUP_ITERATOR_PANDAS, GROUP_ITERATOR_ARROW = 216, 215
COGROUP_PANDAS, COGROUP_ARROW = 206, 210

# Table functions.
TABLE_PLAIN, TABLE_COERCED, TABLE_ARROW = 300, 301, 302
