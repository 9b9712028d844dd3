#include "lazy/unwind.h"

#include "base/cancel.h"
#include "base/status.h"
#include "lazy/await.h"
#include "lazy/evaluate.h"
#include "lazy/scope.h"
#include "lazy/table.h"

static failure describe(const frame *left, bool thread_ends)
{
    phrase name = table_name_cell(left->table, left->cell);
    return failure_record(
        thread_ends
            ? status_fail(UPL_ERR_CANCELLED,
                          "the thread that was computing the lazy value %s exited or was cancelled",
                          name.text)
            : status_fail(UPL_ERR_FAILED, "the function of the lazy value %s threw an exception",
                          name.text));
}

unwind_personality unwind_frame;

__attribute__((used)) _Unwind_Reason_Code unwind_frame(int version, _Unwind_Action actions)
{
    (void)version;
    if (!(actions & _UA_CLEANUP_PHASE))
        return _URC_CONTINUE_UNWIND;
    DEFER_CANCELLATION();
    evaluator *self = evaluator_of_thread;
    frame *left = self->top;
    scope_discard_from(self, left->sparks);
    failure cause = left->failure && left->failure != FAILURE_ABANDONED
                        ? left->failure
                        : describe(left, actions & _UA_FORCE_UNWIND);
    frame_pop(self, left);
    if (left->table)
        evaluate_abandon(self, left, cause);
    else
        cell_publish(left->cell, cause);
    evaluator_fail(self, cause);
    return _URC_CONTINUE_UNWIND;
}
