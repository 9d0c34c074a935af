// The history of a region's offsets, from a TZif file (RFC 8536). time_zone.h declares the
// look-ups.
#pragma once

#include "types/datetime/time_zone.h"

// NULL if the bytes are not a sound file of version 2 or later.
struct ZoneRules *zone_rules_parse(Arena *arena, Str file);
ZonePeriod zone_rules_period(const struct ZoneRules *rules, int64_t seconds);
bool zone_rules_are_fixed(const struct ZoneRules *rules);
