#include "compile/tables.h"

const char *routine_name(const struct frame *frame, const struct task *task)
{
    if (task->nest)
        return arena_format(&memory, "nest%016llx", (unsigned long long)HASH_OBJECT(0, *task->nest));
    size_t variant = frame->plan->variant_of[task->command];
    return variant == NONE ? NULL : arena_format(&memory, "launch%zu", variant);
}

static LLVMValueRef add_constant(LLVMModuleRef module, const char *name, LLVMValueRef value,
                                 LLVMLinkage linkage)
{
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, linkage);
    return global;
}

/* Every field of these structs is a word. */
static LLVMValueRef add_words(LLVMModuleRef module, value_list words)
{
    return add_constant(module, "", LLVMConstStruct(words.items, (unsigned)words.count, false),
                        LLVMPrivateLinkage);
}

static void append_words(value_list *list, const LLVMValueRef *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *APPEND(&memory, *list) = words[i];
}
#define APPEND_WORDS(list, ...)                                                                              \
    append_words(&(list), (LLVMValueRef[]){__VA_ARGS__}, COUNT_OF(((LLVMValueRef[]){__VA_ARGS__})))

static LLVMValueRef find_text(LLVMModuleRef module, const char *text)
{
    if (!text)
        return LLVMConstNull(POINTER);
    LLVMValueRef known = LLVMGetNamedGlobal(module, text);
    return known ? known
                 : add_constant(module, text, LLVMConstString(text, (unsigned)strlen(text), false),
                                LLVMPrivateLinkage);
}

static void add_table(LLVMModuleRef module, const struct frame *frame, value_list *tables)
{
    const thneed_model *model = frame->plan->model;
    value_list commands = {0}, steps = {0}, arguments = {0}, places = {0};
    size_t step_count = 0, most_arguments = 0;
    const struct task *task = frame->tasks.items;
    for (size_t index = 0; index < model->commands.count; index++) {
        size_t first = step_count, done_in = index;
        for (; task < frame->tasks.items + frame->tasks.count && task->command == index; task++) {
            const char *name = routine_name(frame, task);
            if (!name)
                continue;
            LLVMValueRef routine = LLVMGetNamedGlobal(module, name);
            APPEND_WORDS(steps, routine ? routine : LLVMAddGlobal(module, I64, name),
                         number(arguments.count / 2), number(arguments.count / 2 + task->arguments.count));
            EACH (argument, task->arguments) {
                struct routine_argument place = locate_argument(frame, *argument);
                APPEND_WORDS(arguments, number(place.memory), number(place.offset));
            }
            most_arguments =
                max_size(most_arguments, max_size(task->arguments.count,
                                                  model->commands.items[index].launch.arguments.count));
            step_count++;
        }
        while (frame->outcomes[done_in].done_in != done_in)
            done_in = frame->outcomes[done_in].done_in;
        APPEND_WORDS(commands, number(first), number(step_count), number(done_in),
                     find_text(module, frame->outcomes[index].note),
                     number((size_t)frame->outcomes[index].operations));
    }
    for (size_t i = 0; i < model->allocations.count; i++)
        APPEND_WORDS(places, number(frame->tensors.items[i].place));
    APPEND_WORDS(*tables, add_words(module, commands), add_words(module, steps), add_words(module, arguments),
                 add_words(module, places), number(frame->pool_size), number(most_arguments),
                 number(step_count));
}

LLVMModuleRef make_tables(const struct frame frames[TABLE_KIND_COUNT])
{
    LLVMModuleRef module = LLVMModuleCreateWithName("");
    value_list tables = {0};
    for (size_t kind = 0; kind < TABLE_KIND_COUNT; kind++) {
        if (frames[kind].plan)
            add_table(module, &frames[kind], &tables);
        while (tables.count < (kind + 1) * sizeof(struct routine_table) / sizeof(size_t))
            APPEND_WORDS(tables, number(0));
    }
    add_constant(module, ROUTINE_TABLES, LLVMConstStruct(tables.items, (unsigned)tables.count, false),
                 LLVMExternalLinkage);
    return module;
}
