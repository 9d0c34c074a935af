// What the consumer and the producer share about the ways in which Spark and Substrait differ.
#pragma once

#include "plan/plan.h"

// Spark's functions whose second argument is a schema. They are bound to a NULL of that type, which
// the analyzer makes of the text, and which a plan may give in its place.
#define RECORD_PARSERS "from_json from_csv from_xml"

// A copy of the context's settings with ANSI mode on or off, and otherwise what a plan assumes.
Status settings_for_substrait(Ctx *ctx, bool ansi, const Settings **out);

// Spark's IN and NOT IN over a subquery are FALSE where the standard's are NULL. This calls `visit`
// for each of them in a place where that shows: anywhere but as a term of a condition.
typedef Status MembershipVisit(Ctx *ctx, Expr **test);
Status visit_valued_memberships(Ctx *ctx, Expr **slot, bool is_condition, MembershipVisit *visit);

enum { MICROSECOND_DIGITS = 6 }; // the precision of all our times
