/* What may differ between a model's frames: the entry points that run, and numbers that follow others. */
#pragma once

#include "graph/model.h"

static inline size_t entry_count(const thneed_model *model)
{
    return max_size(model->entries.count, 1);
}

/* Names that commas separate, or NULL for none. A failure leaves the set as it was. */
THNEED_CHECKED thneed_status parse_entries(const thneed_model *model, const char *names, entry_set *set);
/* 0 without a schedule. */
entry_set schedule_at(const struct schedule *schedule, size_t frame);
/* The entry points that use each port, which for an input includes those that need a number made of it. The
 * arrays must be zeroed. */
void find_port_entries(const thneed_model *model, entry_set *of_inputs, entry_set *of_outputs);

/* The inputs that a command takes, one for each cursor value from 0; NONE after the last. */
size_t command_next_input(const struct command *command, size_t *cursor);
#define EACH_INPUT(input, command)                                                                           \
    for (size_t input##_cursor = 0, input; (input = command_next_input(command, &input##_cursor)) != NONE;)

/* An extent is that of the first region which the command has. */
size_t command_field(const struct command *command, struct varying varying);
void command_set_field(struct command *command, struct varying varying, size_t value);

/* The caller never gives such an input, and does not see it. */
static inline bool is_computed(const struct port *input)
{
    return input->formula.kind > FORMULA_COUNTER;
}

/* Of up to 8 bytes, without a sign. */
uint64_t number_in(const void *bytes, size_t size);
/* Gives size bytes. */
void formula_evaluate(const struct formula *formula, struct bytes initial, uint64_t x, uint8_t *value);
