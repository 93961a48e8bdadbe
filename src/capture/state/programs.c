#include "capture/state/handles.h"
#include "capture/state/recording.h"

#include <stdlib.h>

static struct registry programs;
static struct registry binary_origins; /* each program as it was when the app took a binary out of it */
static uint64_t program_count;

static const void *binary_key(struct bytes binary)
{
    return (const void *)(uintptr_t)hash_bytes(0, binary); /* NOLINT(performance-no-int-to-ptr) */
}

/* An app that builds the same program in each frame has one record of it. */
static uint64_t append_program(const struct record_program *record, size_t size)
{
    static struct table ids;
    uint64_t key = hash_bytes(0, (struct bytes){(const uint8_t *)record, size});
    if (table_get(&ids, key) != NONE)
        return table_get(&ids, key);
    journal_append(&journal, RECORD_PROGRAM, record, size);
    if (!table_set(&ids, &journal.arena, key, ++program_count))
        recorder_check(NULL);
    return program_count;
}

static void add_program(cl_program handle, enum unit_kind kind, struct bytes code)
{
    struct known_program *program = registry_get(&programs, handle, sizeof *program);
    if (!program)
        return;
    *program = (struct known_program){.kind = kind};
    if (!code.size)
        return;
    program->code = journal_add_blob(&journal, code);
    const struct known_program *origin = registry_find(&binary_origins, binary_key(code));
    if (origin) {
        *program = (struct known_program){kind, program->code, origin->id, origin->step, .reloaded = true};
    } else if (kind == UNIT_OBJECT) {
        /* It may go straight to the linker. */
        struct record_program record = {PROGRAM_COMPILED, kind, program->code, record_text(""), false};
        program->id = append_program(&record, sizeof record);
    }
}

cl_program program_created(cl_program handle, enum unit_kind kind, struct bytes code)
{
    if (handle && recorder_enter()) {
        add_program(handle, kind, code);
        recorder_leave();
    }
    return handle;
}

void program_add_linked(cl_program handle, uint64_t id)
{
    struct known_program *program = registry_get(&programs, handle, sizeof *program);
    if (program)
        *program = (struct known_program){.kind = UNIT_OBJECT, .id = id, .step = PROGRAM_LINKED};
}

struct known_program *program_find(cl_program handle)
{
    return registry_find(&programs, handle);
}

uint64_t program_id(cl_program handle)
{
    const struct known_program *program = program_find(handle);
    return program ? program->id : 0;
}

void record_build(struct known_program *program, enum program_step step, uint64_t devices,
                  struct whole_source source)
{
    bool is_recorded = program->reloaded && program->step != PROGRAM_COMPILED;
    if (is_recorded || (program->kind != UNIT_SOURCE && !program->code))
        return;
    uint64_t options = record_text(source.options);
    uint64_t code = source.text ? record_text(source.text) : program->code;
    struct record_program record = {step, program->kind, code, options, source.needs_files};
    uint64_t id = append_program(&record, sizeof record);
    *program = (struct known_program){program->kind, program->code, id, step, devices, options, false};
}

uint64_t record_link(const char *options, size_t count, const cl_program *parts)
{
    size_t size = sizeof(struct record_program) + count * sizeof(uint64_t);
    struct record_program *record = recorder_check(malloc(size));
    if (!record)
        return 0;
    *record = (struct record_program){.step = PROGRAM_LINKED, .options = record_text(options)};
    for (size_t i = 0; i < count; i++)
        ((uint64_t *)(record + 1))[i] = program_id(parts[i]);
    uint64_t id = append_program(record, size);
    free(record);
    return id;
}

void program_note_binary(cl_program handle, struct bytes binary)
{
    if (!program_id(handle) || !binary.data || !binary.size)
        return;
    struct known_program *origin = registry_get(&binary_origins, binary_key(binary), sizeof *origin);
    if (origin)
        *origin = *program_find(handle);
}
