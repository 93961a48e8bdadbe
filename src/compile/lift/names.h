/* A name is a hash that stands for an expression. If data decides no branch and no address, then a kernel can
 * run on names instead of numbers, and two programs that leave the same names compute the same for every
 * input. A constant's name is its bits. */
#pragma once

#include "compile/statement/statement.h"

#define NAME_SALT 0x9e3779b9U
#define OTHER_SALT 0x7f4a7c15U
#define NAME_FACTOR 0x85ebca6bU
enum { NAME_ROTATION = 15 };

/* In its first two operands. */
static inline bool commutes(struct arithmetic arithmetic)
{
    return arithmetic.opcode == LLVMFAdd || arithmetic.opcode == LLVMFMul || arithmetic.opcode == LLVMAdd ||
           arithmetic.opcode == LLVMAnd || arithmetic.opcode == LLVMOr || arithmetic.opcode == LLVMXor ||
           (arithmetic.opcode == LLVMCall && arithmetic.detail == multiply_add().detail);
}

struct naming {
    uint32_t key, second_salt;
};

static inline struct naming naming_of(struct arithmetic arithmetic)
{
    return (struct naming){(uint32_t)HASH_OBJECT(0, arithmetic),
                           commutes(arithmetic) ? NAME_SALT : OTHER_SALT};
}

/* Missing operands are 0. instrument.c builds the same. */
static inline uint32_t name_of_result(struct naming naming, uint32_t a, uint32_t b, uint32_t c)
{
    uint64_t product = (uint64_t)(a ^ NAME_SALT) * (b ^ naming.second_salt);
    uint32_t mixed = (((uint32_t)product ^ (uint32_t)(product >> 32) ^ naming.key) + c) * NAME_FACTOR;
    return mixed << NAME_ROTATION | mixed >> (32 - NAME_ROTATION);
}

static inline uint32_t name_of_constant(uint64_t bits)
{
    return (uint32_t)bits + (uint32_t)(bits >> 32) * NAME_FACTOR;
}

/* The names in one of a statement's memories. */
struct names {
    uint32_t *items;
    size_t count;
};

enum { BATCH = 128 };
/* What the statement stores at so many points, at most a batch, which are given by their numbers. */
void name_points(const struct statement *statement, const struct names *memories, const size_t *points,
                 size_t count, uint32_t *names);
