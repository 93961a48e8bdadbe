#include "graph/model.h"
#include "tools/frames/frames.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct assigner {
    struct arena *arena;
    const thneed_model *model;
    enum direction direction;
    bool close_loops;
    const bool *is_left_out;
    port_file_list *files;
};

bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* A file's own name may hold a colon. */
size_t measure_path(const char *word)
{
    if (access(word, F_OK) == 0)
        return strlen(word);
    for (size_t length = strlen(word); length-- > 1;) {
        if (word[length] != ':')
            continue;
        char *path = strndup(word, length);
        bool exists = path && access(path, F_OK) == 0;
        free(path);
        if (exists)
            return length;
    }
    return strlen(word);
}

const char *port_file_names(struct arena *arena, const struct port_file *file)
{
    const char *names = "";
    EACH (port, file->ports)
        names = arena_format(arena, "%s%s%s", names, *names ? ", " : "", (*port)->name);
    return names;
}

static const char *noun(const struct assigner *assigner)
{
    return assigner->direction == INPUTS ? "input" : "output";
}

static const thneed_port *port_at(const struct assigner *assigner, size_t index)
{
    return (assigner->direction == INPUTS ? thneed_model_input : thneed_model_output)(assigner->model, index);
}

static bool has_file(const struct assigner *assigner, const thneed_port *port)
{
    EACH (file, *assigner->files)
        if (file->ports.count && file->ports.items[0] == port)
            return true;
    return false;
}

static void add_port(struct assigner *assigner, struct port_file *file, const thneed_port *port)
{
    *APPEND(assigner->arena, file->ports) = port;
    file->frame_size = add_sizes(file->frame_size, port->size);
}

static thneed_status add_named_file(struct assigner *assigner, const thneed_port *port, const char *path)
{
    if (!*path)
        return FAIL(THNEED_ERROR_USAGE, "%s= names no file, expected %s=FILE", port->name, port->name);
    if (has_file(assigner, port))
        return FAIL(THNEED_ERROR_USAGE, "%s is given twice, expected one file for it", port->name);
    if (port->fed_back && !port->prompted && assigner->close_loops)
        return FAIL(THNEED_ERROR_USAGE, "--close-loop feeds %s, expected no file for it", port->name);
    struct port_file *file = APPEND(assigner->arena, *assigner->files);
    file->path = path;
    file->is_prompt = port->prompted && assigner->close_loops;
    add_port(assigner, file, port);
    return THNEED_OK;
}

static thneed_status fail_unknown_name(struct assigner *assigner, const char *word, size_t name_length)
{
    struct port_file all = {0};
    for (size_t i = 0; port_at(assigner, i); i++)
        add_port(assigner, &all, port_at(assigner, i));
    return FAIL(THNEED_ERROR_USAGE, "there is no file %s, and no %s is called %.*s, expected %s%s", word,
                noun(assigner), (int)name_length, word, all.ports.count ? "one of: " : "none",
                port_file_names(assigner->arena, &all));
}

static size_t without_number(const char *name, size_t length)
{
    while (length && name[length - 1] >= '0' && name[length - 1] <= '9')
        length--;
    return length;
}

static thneed_status add_file(struct assigner *assigner, const char *word)
{
    size_t length = strcspn(word, "=/");
    bool is_input = assigner->direction == INPUTS;
    bool exists = access(word, F_OK) == 0 || (is_input && word[measure_path(word)]);
    bool looks_named = word[length] == '=' && !(is_input && exists), only_number_differs = false;
    const port_list *ports = is_input ? &assigner->model->inputs : &assigner->model->outputs;
    const thneed_port *port =
        port_at(assigner, port_look_up(ports, arena_copy(assigner->arena, word, length)));
    if (looks_named && port)
        return add_named_file(assigner, port, word + length + 1);
    for (size_t i = 0; looks_named && (port = port_at(assigner, i)); i++) {
        size_t stem = without_number(port->name, strlen(port->name));
        only_number_differs |= stem == without_number(word, length) && strncmp(word, port->name, stem) == 0;
    }
    if (looks_named && !exists && (is_input || only_number_differs))
        return fail_unknown_name(assigner, word, length);
    *APPEND(assigner->arena, *assigner->files) =
        (struct port_file){.path = word, .looks_named = looks_named && !exists};
    return THNEED_OK;
}

static thneed_status fill_packed_file(struct assigner *assigner)
{
    struct port_file rest = {0}, *packed = NULL;
    const thneed_port *port;
    for (size_t i = 0; (port = port_at(assigner, i)); i++)
        if (!port->optional && !(port->fed_back && !port->prompted && assigner->close_loops) &&
            !(assigner->is_left_out && assigner->is_left_out[i]) && !has_file(assigner, port))
            add_port(assigner, &rest, port);
    EACH (listed, rest.ports) {
        rest.is_prompt = (*listed)->prompted && assigner->close_loops;
        if (rest.is_prompt && rest.ports.count > 1)
            return FAIL(THNEED_ERROR_USAGE,
                        "%s ends before the other inputs do, expected its prompt as %s=FILE", (*listed)->name,
                        (*listed)->name);
    }
    EACH (file, *assigner->files) {
        if (file->ports.count)
            continue;
        if (packed)
            return FAIL(THNEED_ERROR_USAGE, "%s and %s are both packed %ss, expected one, or NAME=FILE",
                        packed->path, file->path, noun(assigner));
        packed = file;
    }
    if (packed && !rest.ports.count && assigner->files->count > 1)
        return FAIL(THNEED_ERROR_USAGE, "%s would hold nothing: every required %s has a file of its own",
                    packed->path, noun(assigner));
    if (!packed && rest.ports.count)
        packed = APPEND(assigner->arena, *assigner->files);
    if (packed) {
        packed->ports = rest.ports;
        packed->frame_size = rest.frame_size;
        packed->is_prompt = rest.is_prompt;
    }
    return THNEED_OK;
}

thneed_status port_files_assign(struct arena *arena, const thneed_model *model, enum direction direction,
                                bool close_loops, word_list words, port_file_list *files)
{
    return port_files_assign_without(arena, model, direction, close_loops, NULL, words, files);
}

thneed_status port_files_assign_without(struct arena *arena, const thneed_model *model,
                                        enum direction direction, bool close_loops, const bool *is_left_out,
                                        word_list words, port_file_list *files)
{
    struct assigner assigner = {arena, model, direction, close_loops, is_left_out, files};
    EACH (word, words)
        TRY(add_file(&assigner, *word));
    TRY(fill_packed_file(&assigner));
    size_t standard_streams = 0;
    EACH (file, *files) {
        standard_streams += file->path && is_standard_stream(file->path);
        file->frame = NEW(arena, uint8_t, file->frame_size);
    }
    if (standard_streams > 1)
        return FAIL(THNEED_ERROR_USAGE, "- stands for %zu %ss, expected at most one", standard_streams,
                    noun(&assigner));
    return THNEED_OK;
}

uint8_t *port_files_locate(port_file_list files, const thneed_port *wanted)
{
    EACH (file, files) {
        uint8_t *data = file->frame;
        EACH (port, file->ports) {
            if (*port == wanted)
                return data;
            data += (*port)->size;
        }
    }
    return NULL;
}

thneed_status port_files_attach(port_file_list files, enum direction direction, thneed_session *session)
{
    EACH (file, files) {
        uint8_t *data = file->frame;
        EACH (port, file->ports) {
            TRY(direction == INPUTS ? thneed_session_set_input(session, (*port)->name, data, (*port)->size)
                                    : thneed_session_set_output(session, (*port)->name, data, (*port)->size));
            data += (*port)->size;
        }
    }
    return THNEED_OK;
}
