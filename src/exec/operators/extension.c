// The operator of a plug-in's plan node.
#include "plan/extension.h"

#include "exec/operator.h"

static Status extension_run(Job *job, Operator *self, Stage *into) {
    return ((const ExtensionInfo *)self->details)->kind->run(job, self, into);
}

// Nothing is known of its rows, but that they follow the batches of its first input.
static void extension_derive(Operator *self) {
    self->properties = (Properties){.serial = self->properties.serial};
    FOR_EACH (input, self->inputs)
        self->properties.unbounded |= (*input)->properties.unbounded;
}

static void extension_print(Ctx *ctx, Text *out, const Operator *self) {
    extension_describe(ctx, self->details, out);
}

const OperatorKind operator_extension = {"Extension", extension_run, extension_derive,
                                         extension_print};
