#include "cli/toolbox/tool.h"

#include "serialize/model/format.h"

struct tool tool = {.arena.exhausted = exit_out_of_memory};

thneed_status tool_load_model(void)
{
    return load_model(tool.operands.items[0], &tool.model);
}

word_list operands_after(size_t count)
{
    count = min_size(count, tool.operands.count);
    return (word_list){tool.operands.items + count, tool.operands.count - count, 0};
}

thneed_status tool_open_inputs(void)
{
    return input_frames_open(&tool.arena, tool.model, operands_after(1), &tool.inputs);
}

thneed_status tool_open_output(const char *noun)
{
    if (tool.output && input_files_would_be_lost(&tool.inputs.reader, tool.operands.items[0], tool.output))
        fail_usage("the %s would replace %s, which is read", noun, tool.output);
    return tool.output ? pending_file_open(tool.output, &tool.file) : THNEED_OK;
}

thneed_status tool_save_model(void)
{
    TRY(pending_file_open_regular(tool.output, &tool.file));
    TRY(model_write(tool.model, &tool.file));
    return pending_file_commit(&tool.file);
}
