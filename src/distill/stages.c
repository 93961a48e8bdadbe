/* Host steps: what enters after a read-back in the same frame may have been computed from it, by code that
 * the capture cannot see. */
#include "distill/fates.h"

static bool is_seen_by(const struct draft *draft, const struct channel *output, size_t column)
{
    return output->fate != FATE_DROPPED && output->column < column &&
           host_saw_before(draft, output, &draft->columns.items[column]);
}

/* Memory that the host only mapped to overwrite is a poor guess at what it computed from. */
static bool is_overwritten(const struct draft *draft, const struct channel *output)
{
    const struct column *read = column_of(draft, output);
    EACH (input, draft->inputs) {
        const struct event *write = column_of(draft, input)->events[read->sample];
        if (input->argument == NONE && write && write->previous.data == column_sample(read)->data.data)
            return true;
    }
    return false;
}

static bool is_host_step(struct draft *draft, const struct channel *input, size_t stage)
{
    bool any = false, any_kept = false;
    EACH (output, draft->outputs)
        if (column_of(draft, output)->stage == stage && is_seen_by(draft, output, input->column)) {
            any = true;
            any_kept |= !is_overwritten(draft, output);
        }
    EACH (output, draft->outputs)
        if (column_of(draft, output)->stage == stage && is_seen_by(draft, output, input->column) &&
            (!any_kept || !is_overwritten(draft, output)))
            output->fate = FATE_REQUIRED;
    return any;
}

static void warn_of_read_back(struct draft *draft, const struct channel *output)
{
    const struct column *read = column_of(draft, output);
    if (output->fate == FATE_DROPPED || column_sample(read)->crossing == CROSSING_SHARED)
        return;
    for (size_t column = output->column; column < draft->columns.count; column++)
        if (draft->columns.items[column].slot == NONE && draft->columns.items[column].stage == read->stage &&
            is_seen_by(draft, output, column)) {
            draft_note(
                draft,
                "warning: the app reads back in mid-frame, after %s. If its CPU code branches on those "
                "bytes, the model holds only the way that it took while recording",
                describe_column(draft, output->column));
            return;
        }
}

void find_stages(struct draft *draft)
{
    size_t stage = 0;
    index_list *inputs_at = NEW(draft->arena, index_list, draft->columns.count);
    EACH (input, draft->inputs)
        if (input->fate == FATE_REQUIRED && !input->fed_back)
            *APPEND(draft->arena, inputs_at[input->column]) = INDEX_IN(draft->inputs, input);
    EACH (column, draft->columns) {
        bool begins_stage = false;
        EACH (input, inputs_at[INDEX_IN(draft->columns, column)])
            begins_stage |= is_host_step(draft, &draft->inputs.items[*input], stage);
        column->stage = stage += begins_stage;
    }
    size_t notes = draft->notes.count;
    EACH (output, draft->outputs)
        if (draft->notes.count == notes)
            warn_of_read_back(draft, output);
}
