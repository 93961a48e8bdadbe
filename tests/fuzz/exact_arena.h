/* Included ahead of base/arena.c, so that exact_arena.c takes the place of these. */
#pragma weak arena_allocate
#pragma weak arena_free
