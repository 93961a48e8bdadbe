#include "analysis/refinement.h"
#include "kernel/ir/analyses.h"
#include "serialize/model/format.h"
#include "trial/child.h"
#include "trial/driver_types.h"

static thneed_type moved_float_type(const struct value *value)
{
    if (value->opcode != IR_LOAD && value->opcode != IR_STORE)
        return THNEED_TYPE_UNKNOWN;
    const struct ir_type *type = &(value->opcode == IR_STORE ? OPERAND(value, 0) : value)->type;
    return type->kind != TYPE_FLOAT ? THNEED_TYPE_UNKNOWN
           : type->bits == 16       ? THNEED_TYPE_FLOAT16
           : type->bits == 32       ? THNEED_TYPE_FLOAT32
                                    : THNEED_TYPE_FLOAT64;
}

/* The one floating-point type that the kernel stores through the parameter, or if it only reads, loads. */
static thneed_type used_float_type(const struct kernel *kernel, const struct parameter *parameter)
{
    thneed_type found = THNEED_TYPE_UNKNOWN;
    EACH (value, kernel->values) {
        struct access_site sites[MAX_SITES];
        for (size_t i = (*value)->block == NONE ? 0 : value_access_sites(*value, sites); i-- > 0;) {
            if (!(sites[i].pointer->roots & parameter->value->roots) ||
                sites[i].writes != parameter->is_written)
                continue;
            thneed_type type = moved_float_type(*value);
            if (!type || (found && found != type))
                return THNEED_TYPE_UNKNOWN;
            found = type;
        }
    }
    return found;
}

/* Libraries pass any array as bytes, so that they can add pitches to the pointer. */
static thneed_type parameter_type(const struct kernel *kernel, const struct parameter *parameter)
{
    thneed_type declared = parameter->element ? opencl_element_type(parameter->element) : THNEED_TYPE_UNKNOWN;
    thneed_type used =
        thneed_type_size(declared) == 1 ? used_float_type(kernel, parameter) : THNEED_TYPE_UNKNOWN;
    return used ? used : declared;
}

thneed_type *find_argument_types(struct arena *arena, const thneed_model *model, const struct launch *launch,
                                 const struct kernel *kernel)
{
    thneed_type *types = NEW(arena, thneed_type, launch->arguments.count);
    ENUMERATE (index, argument, launch->arguments) {
        if (argument->kind != ARGUMENT_VIEW)
            continue;
        const struct image_layout *image = &model->views.items[argument->view].image;
        types[index] = argument->type ? argument->type
                       : image->type  ? image_element_type(image)
                       : kernel       ? parameter_type(kernel, &kernel->parameters.items[index])
                                      : THNEED_TYPE_UNKNOWN;
    }
    return types;
}

struct unknown_type {
    const struct launch *launch;
    size_t argument;
    thneed_type *type;
};

struct question {
    const thneed_model *model;
    LIST(struct unknown_type) unknowns;
};

static thneed_status ask_in_child(struct context *context, const void *data, FILE *reply)
{
    const struct question *question = data;
    cl_program *programs = NEW(&context->arena, cl_program, question->model->programs.count);
    EACH (unknown, question->unknowns) {
        thneed_type type =
            driver_parameter_type(context, question->model, programs, unknown->launch, unknown->argument);
        REPLY_PUT(reply, type);
    }
    return THNEED_OK;
}

thneed_status ask_driver_for_types(struct arena *arena, struct analysis *analysis, const char *device,
                                   double timeout)
{
    struct question question = {.model = analysis->model};
    EACH (command, analysis->model->commands) {
        thneed_type *types = analysis->types[INDEX_IN(analysis->model->commands, command)];
        for (size_t i = 0; types && i < command->launch.arguments.count; i++)
            if (!types[i] && command->launch.arguments.items[i].kind == ARGUMENT_VIEW)
                *APPEND(arena, question.unknowns) = (struct unknown_type){&command->launch, i, &types[i]};
    }
    if (question.unknowns.count == 0)
        return THNEED_OK;
    struct bytes reply;
    thneed_status status = child_run(device, timeout, ask_in_child, &question, arena, &reply);
    for (size_t i = 0; status == THNEED_OK && i < question.unknowns.count; i++)
        REPLY_TAKE(&reply, *question.unknowns.items[i].type);
    /* A type that the driver does not tell stays unknown, and is shown as that. */
    return status == THNEED_ERROR_MEMORY ? status : THNEED_OK;
}

/* An output's type may be the user's word, or just a guess, such as bytes where floats are stored. */
static bool is_overruled(thneed_type of_tensor, thneed_type of_output)
{
    return thneed_type_size(of_tensor) == 1 || thneed_type_size(of_tensor) == thneed_type_size(of_output);
}

static void spread_type(struct arena *arena, struct analysis *analysis, size_t read, thneed_type type)
{
    const thneed_model *model = analysis->model;
    const struct footprint *source = &analysis->effects[read].footprints.items[0];
    const struct view *read_view = &model->views.items[source->view];
    span_set unclaimed = spans_shifted(arena, source->reads, read_view->offset);
    for (size_t command = read; command-- > 0 && unclaimed.count;) {
        const struct command *writer = &model->commands.items[command];
        EACH (footprint, analysis->effects[command].footprints) {
            const struct view *view = &model->views.items[footprint->view];
            if (view->allocation != read_view->allocation)
                continue;
            span_set written = spans_shifted(arena, footprint->writes, view->offset);
            bool is_all_read =
                written.count && !view->image.type && !spans_without(arena, written, unclaimed).count;
            for (size_t i = 0; is_all_read && analysis->types[command] && i < writer->launch.arguments.count;
                 i++) {
                const struct argument *argument = &writer->launch.arguments.items[i];
                if (argument->kind == ARGUMENT_VIEW && argument->view == footprint->view && !argument->type &&
                    is_overruled(analysis->types[command][i], type))
                    analysis->types[command][i] = type;
            }
            if (!writer->phase)
                unclaimed = spans_without(arena, unclaimed, written);
        }
    }
}

void spread_output_types(struct arena *arena, struct analysis *analysis)
{
    const thneed_model *model = analysis->model;
    ENUMERATE (index, command, model->commands)
        if (command->operation == OP_READ && model->outputs.items[command->port].info.type)
            spread_type(arena, analysis, index, model->outputs.items[command->port].info.type);
}
