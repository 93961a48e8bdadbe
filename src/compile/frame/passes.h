/* The steps of plan_frame, in their order, and what they share. */
#pragma once

#include "compile/frame/tasks.h"

/* Makes the tasks, and gives each result that only statements load a tensor of its own. */
void trace_tensors(struct frame *frame, const struct lifted *lifted);
/* Has an element-wise statement take in the one whose result it alone loads. */
void fuse_statements(struct frame *frame);
/* Leaves out steps that add a product with zero, where no result changes. */
void skip_padding(struct frame *frame);
/* Gives other folds than the last, and what a fold would compute many times, statements of their own. */
void hoist_terms(struct frame *frame);
/* Gives 3x3 convolutions fewer products, and other roundings. */
void transform_convolutions(struct frame *frame);
/* Splits indexes until each moves along one dimension of each tensor. */
void find_dimensions(struct frame *frame);
/* Sets the tasks' lanes, and moves their places to the layouts that follow. Gives each task's cycles. */
double *choose_layouts(struct frame *frame);
/* Adds the copies that layouts call for, packs the weights, and makes the nests. */
void make_nests(struct frame *frame);
void place_tensors(struct frame *frame);

/* Says what kind of computation it is, and counts its arithmetic. */
void describe_statement(struct frame *frame, const struct statement *statement, struct outcome *outcome);

/* Layouts. */

/* Whether those indexes, in the order of the statement's store, step through the form one element at a time.
 */
bool is_contiguous(const struct statement *statement, const struct form *form, const size_t *order,
                   size_t count);
/* The elements from one row of so many to the next: whole vectors, and no multiple of what makes a cache's
 * sets collide. */
size_t row_pitch(const struct frame *frame, size_t length);
/* The one index, or none, that is best for a statement whose tensors all have their layouts. */
index_set choose_single_lanes(const struct frame *frame, const struct statement *statement);
/* The access's place along each of the tensor's dimensions. Gives the one that it runs over the start of, or
 * 0. */
size_t find_digits(const struct tensor *tensor, const struct statement *statement,
                   const struct memory_access *access, struct form *digits);
