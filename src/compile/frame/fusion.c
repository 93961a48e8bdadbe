#include "compile/frame/passes.h"

/* Who stores and loads a tensor. */
struct traffic {
    size_t stores, loads, producer; /* the last */
};

/* Splits the statement's indexes where the other form's steps begin. */
static void refine(struct statement *statement, size_t access, struct form other)
{
    EACH_INDEX(cut, form_indexes(&other))
    EACH_INDEX(index, output_indexes(statement))
    {
        int64_t step = statement->accesses[access].place.steps[index];
        if (step > 0 && other.steps[cut] > 0 && other.steps[cut] % step == 0)
            split_index(statement, index, (size_t)(other.steps[cut] / step));
    }
}

/* For each of the consumer's indexes, the producer's that goes the same way through the tensor. */
static bool match_indexes(const struct statement *producer, const struct statement *consumer,
                          const struct form *loaded, size_t *matches)
{
    const struct form *stored = &first_store(producer)->place;
    index_set unmatched = output_indexes(producer);
    for (size_t own = 0; own < consumer->index_count; own++) {
        matches[own] = NONE;
        EACH_INDEX(index, unmatched)
        if (stored->steps[index] == loaded->steps[own] && producer->extents[index] == consumer->extents[own])
            matches[own] = index;
        if (matches[own] == NONE)
            return false;
        unmatched &= ~INDEX_FLAG(matches[own]);
    }
    return !unmatched && stored->base == loaded->base;
}

static struct memory_access translate(const struct statement *consumer, struct memory_access access,
                                      const size_t *matches)
{
    struct form place = {.base = access.place.base};
    for (size_t i = 0; i < consumer->index_count; i++)
        place.steps[matches[i]] = access.place.steps[i];
    access.place = place;
    return access;
}

/* Into the producer, which is a copy. */
static bool append_consumer(struct statement *producer, struct statement consumer, size_t load)
{
    size_t store = (size_t)(first_store(producer) - producer->accesses), matches[MAX_INDEXES],
           terms[MAX_TERMS];
    refine(producer, store, consumer.accesses[load].place);
    refine(&consumer, load, producer->accesses[store].place);
    if (!match_indexes(producer, &consumer, &consumer.accesses[load].place, matches))
        return false;
    for (size_t i = 0; i < consumer.term_count; i++) {
        struct term term = consumer.terms[i];
        for (size_t j = 0; j < term.operand_count; j++)
            term.operands[j] = (uint32_t)terms[term.operands[j]];
        terms[i] = term.kind != TERM_LOAD ? add_term(producer, term)
                   : term.number == load
                       ? producer->accesses[store].stored
                       : add_load(producer, translate(&consumer, consumer.accesses[term.number], matches));
        if (terms[i] == NONE)
            return false;
    }
    producer->accesses[store] = translate(&consumer, *first_store(&consumer), matches);
    producer->accesses[store].stored = terms[first_store(&consumer)->stored];
    tidy_statement(producer);
    return true;
}

/* Whether what the producer loads is still there at the consumer, and stays while that stores. */
static bool may_wait(struct frame *frame, const struct traffic *traffic, size_t producer, size_t consumer)
{
    const struct task *tasks = frame->tasks.items;
    const struct command *commands = frame->plan->model->commands.items;
    bool may = run_together(&commands[tasks[producer].command], &commands[tasks[consumer].command]);
    EACH_ACCESS(load, tasks[producer].statement)
    may &= (is_private(frame, load->memory) && traffic[load->memory].producer <= producer) ||
           known_elements(frame, tasks[producer].statement, load) ||
           (producer + 1 == consumer && load->memory != first_store(tasks[consumer].statement)->memory);
    return may;
}

static bool absorb_producer(struct frame *frame, size_t index, const struct traffic *traffic)
{
    static struct statement fused;
    struct task *task = &frame->tasks.items[index];
    EACH_ACCESS(load, task->statement)
    {
        struct traffic own = traffic[load->memory];
        if (is_store(load) || !is_private(frame, load->memory) || own.stores != 1 || own.loads != 1 ||
            !may_wait(frame, traffic, own.producer, index))
            continue;
        struct task *producer = &frame->tasks.items[own.producer];
        fused = *producer->statement;
        if (!append_consumer(&fused, *task->statement, (size_t)(load - task->statement->accesses)))
            continue;
        *task->statement = fused;
        frame->outcomes[producer->command].done_in = task->command;
        producer->command = NONE;
        return true;
    }
    return false;
}

void fuse_statements(struct frame *frame)
{
    struct traffic *traffic = NEW(&memory, struct traffic, frame->tensors.count);
    ENUMERATE (index, task, frame->tasks)
        for (size_t i = 0; task->statement && i < task->statement->access_count; i++) {
            const struct memory_access *access = &task->statement->accesses[i];
            struct traffic *own = &traffic[access->memory];
            ++*(is_store(access) ? &own->stores : &own->loads);
            own->producer = is_store(access) ? index : own->producer;
        }
    ENUMERATE (index, task, frame->tasks)
        while (task->statement && !task->statement->fold_count && absorb_producer(frame, index, traffic))
            ;
    size_t kept = 0;
    EACH (task, frame->tasks)
        if (task->command != NONE)
            frame->tasks.items[kept++] = *task;
    frame->tasks.count = kept;
}
