// What mergeInto and Delta's messages share.
#pragma once

#include "server/connect/plans/translate.h"
#include "spec/merge.h"

// `condition` may be NULL.
Status translate_clause(Translator *translator, Proto *condition, ProtoList assignments,
                        SpecMergeClause clause, Spec *merge);
