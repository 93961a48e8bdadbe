#include "tools/extract/extract.h"
#include "cli/toolbox/tool.h"

static struct extract_request request;
static struct extraction to = {.arena = &tool.arena};

static void list_files(void)
{
    struct grid grid = grid_start("file,>size,content");
    cJSON *files = PUT_ARRAY(json_results(), "files");
    EACH (file, to.files) {
        CELLS(&grid, file->path, SIZE(file->size), file->content);
        cJSON *json = PUT_OBJECT(files, NULL);
        PUT_TEXT(json, "path", file->path);
        PUT_SIZE(json, "size", file->size);
        PUT_TEXT(json, "content", file->content);
    }
    if (!tool.as_json)
        grid_print(&grid);
}

static thneed_status extract(void)
{
    bool runs = request.tensors.count || request.range;
    request.inputs = operands_after(1);
    if (!to.folder || !*to.folder)
        fail_usage("expected -o FOLDER");
    if (!runs && (request.inputs.count || request.frame))
        fail_usage("INPUT and --frame are for --tensor and --launches");
    if (!runs && !request.sources && !request.binaries && !request.weights && !request.recorded)
        request.sources = request.binaries = request.weights = true;
    TRY(tool_load_model());
    repeat_warnings(tool.model);
    TRY(extract_parts(tool.model, &request, &to));
    if (to.files.count == 0)
        return FAIL(THNEED_ERROR_USAGE, "%s holds nothing of that kind", tool.operands.items[0]);
    list_files();
    return THNEED_OK;
}

const struct subcommand extract_command = {
    "extract",
    "take out sources, binaries, weights, tensors or a range of launches",
    extract,
    RUNS_KERNELS,
    {INPUTS_FORM " -o FOLDER [options]",
     "Writes parts of a model into a folder, and lists them. By default: its sources, binaries and weights.\n"
     "Only --tensor and --launches run the model.\n" INPUTS_HELP,
     FLAGS({"-o, --output FOLDER", "where to write; it is made if need be", .text = &to.folder},
           {"--sources", "each program's source or intermediate language, and its options",
            .is_set = &request.sources},
           {"--binaries", "each program's binaries", .is_set = &request.binaries},
           {"--weights", "the weights, under the names that thneed edit --weight takes",
            .is_set = &request.weights},
           {"--recorded", "the inputs and outputs of the recorded frames", .is_set = &request.recorded},
           {"--tensor PLACE", "what LAUNCH or LAUNCH:ARGUMENT writes, or \"all\". Repeat it",
            .texts = &request.tensors},
           {"--launches RANGE", "FIRST-LAST, or one launch, as a small model that thneed verify can check",
            .text = &request.range},
           {"--frame N", "the frame for those two (default 0)", .index = &request.frame},
           {"--npy", "arrays as .npy files, not as raw bytes", .is_set = &to.as_arrays},
           {DEVICE_OPTION, .text = &request.device}, {JSON_FLAG("the list")}),
     "model.thneed input.bin --tensor 3 --npy -o parts\n"
     "         thneed extract model.thneed --launches 12-14 -o bug",
     "MODEL", 1, .max_operands = NONE}};
