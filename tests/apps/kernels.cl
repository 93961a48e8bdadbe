/* The kernels that the test apps share. They hash, so that one wrong bit anywhere shows in the output. */

#define WORDS 256
#define RARE 0xffffffffu

uint hash(uint x)
{
    x = (x ^ (x >> 15)) * 0x2c1b3c6du;
    x = (x ^ (x >> 12)) * 0x297a2d39u;
    return x ^ (x >> 15);
}

kernel void scramble(global uint *out, global const uint *in, uint salt)
{
    uint i = get_global_id(0);
    out[i] = hash(in[i] + salt + i);
}

kernel void blend(global uint *out, global const uint *a, global const uint *b)
{
    uint i = get_global_id(0);
    out[i] = hash(a[i] + 1) + 3 * b[i];
}

kernel void spread(global uint *wide, global const uint *in)
{
    uint i = get_global_id(0);
    wide[i] = hash(in[i % WORDS] + i);
}

kernel void look_up(global uint *out, global const uint *in, global const uint *table, uint entries)
{
    uint i = get_global_id(0);
    out[i] = in[i] + table[hash(in[i] + i) % entries];
}

kernel void total(global uint *sum, global const uint *in)
{
    uint value = 0;
    for (uint i = 0; i < WORDS; i++)
        value = hash(value + in[i]);
    *sum = value;
}

kernel void use_geometry(global uint *out, global const uint *in)
{
    uint i = 0, place = get_work_dim();
    for (uint axis = 0; axis < get_work_dim(); axis++) {
        i = i * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
        place = hash(place + get_global_id(axis)) + 64 * get_group_id(axis) + get_local_id(axis);
    }
    out[i] = hash(in[i] + place);
}

/* The last block of `line` holds each work item's position in the ring. */
kernel void delay(global uint *out, global const uint *in, global uint *line, uint length)
{
    uint i = get_global_id(0);
    uint slot = line[length * WORDS + i]++ % length;
    out[i] = hash(in[i]) + line[slot * WORDS + i];
    line[slot * WORDS + i] = in[i];
}

kernel void write_rarely(global uint *out, global const uint *in)
{
    uint i = get_global_id(0);
    if (in[0] == RARE)
        out[i] = hash(in[i] + i);
}

kernel void write_mostly(global uint *out, global const uint *in)
{
    uint i = get_global_id(0);
    if (in[0] != RARE)
        out[i] = hash(in[i] + i);
}

kernel void read_rarely(global uint *out, global const uint *in, global const uint *reserve)
{
    uint i = get_global_id(0);
    out[i] = in[0] == RARE ? reserve[i] : hash(in[i]);
}

kernel void write_through_const(global const uint *state, global const uint *in)
{
    uint i = get_global_id(0);
    ((global uint *)state)[i] = hash(state[i]) + in[i];
}

kernel void use_local(global uint *out, constant uint *in, local uint *tile, local uchar *bytes)
{
    uint i = get_global_id(0), lane = get_local_id(0), last = get_local_size(0) - 1;
    tile[lane] = in[i];
    bytes[lane] = (uchar)hash(in[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = hash(tile[last - lane]) + bytes[lane ^ 1];
}

kernel void use_optional(global uint *out, global const uint *in, global const uint *bias)
{
    uint i = get_global_id(0);
    out[i] = hash(in[i]) + (bias ? bias[i] : 7);
}

typedef struct {
    uint salt;
    float gain;
    ushort taps[6];
} Settings;

kernel void use_struct(global uint *out, global const uint *in, Settings settings)
{
    uint i = get_global_id(0);
    out[i] = hash(in[i] + settings.salt) + as_uint(settings.gain) * settings.taps[i % 6];
}

kernel void use_vectors(global uint *out, global const uint *in, uchar tiny, short2 pair, float3 point, uint8 wide)
{
    uint i = get_global_id(0);
    uint4 folded = wide.lo * 3 + wide.hi + (uint4)(as_uint3(point), as_uint(pair));
    out[i] = hash(hash(hash(hash(in[i] + tiny) + folded.x) + folded.y) + folded.z) + folded.w;
}

kernel void use_longs(global uint *out, global const uint *in, ulong start, ulong end)
{
    uint i = get_global_id(0);
    out[i] = hash(in[i] + (uint)(end - start)) + (uint)((end - start) >> 32);
}

kernel void blend_three(global uint *out, global const uint *a, global const uint *b, global const uint *c)
{
    uint i = get_global_id(0);
    out[i] = hash(hash(a[i]) + b[i]) + c[i];
}

kernel void exchange(global uint *a, global uint *b, global const uint *in)
{
    uint i = get_global_id(0), old = a[i];
    a[i] = hash(b[i]) + in[i];
    b[i] = hash(old + in[i]);
}

/* Reads the slot after the one that the frame writes. */
kernel void read_oldest(global uint *out, global const uint *ring, global uint *position, uint slots)
{
    uint i = get_global_id(0);
    out[i] += ring[++position[i] % slots * WORDS + i];
}

kernel void count_values(global uint *bins, global const uint *in)
{
    atomic_inc(&bins[in[get_global_id(0)] % WORDS]);
}

/* Any other value in `places` than the app's own is far outside `trail`. */
kernel void walk(global uint *out, global const uint *in, global uint *places, global uint *trail)
{
    uint i = get_global_id(0);
    ulong place = (ulong)places[i] * WORDS + i;
    out[i] = trail[place];
    trail[place] = hash(in[i]);
    places[i] = in[i] % 4;
}

kernel void pick(global uint *count, global uint *picked, global const uint *in, uint rarity)
{
    *count = 0;
    for (uint i = 0; i < WORDS; i++)
        if (in[i] % rarity == 1)
            picked[(*count)++] = in[i];
}

kernel void scramble_some(global uint *out, global const uint *in, uint count)
{
    uint i = get_global_id(0);
    if (i < count)
        out[i] = hash(in[i] + count);
}

kernel void shade(global uint *out, global const uint *in, float amount)
{
    uint i = get_global_id(0);
    out[i] = hash(in[i] + as_uint(amount));
}

/* A small language model. Each token has a row of the cache, and the next one comes of all rows so far. */
#define TOKEN_WORDS 16

kernel void embed(global uint *cache, uint token, uint position)
{
    uint i = get_global_id(0);
    cache[position * TOKEN_WORDS + i] = hash(token + i);
}

kernel void embed_all(global uint *cache, global const uint *tokens)
{
    uint i = get_global_id(0);
    cache[i] = hash(tokens[i / TOKEN_WORDS] + i % TOKEN_WORDS);
}

kernel void attend(global uint *scores, global const uint *cache, global const uint *weights)
{
    uint row = get_global_id(0), score = 0;
    for (uint i = 0; i < TOKEN_WORDS; i++)
        score = hash(score + cache[row * TOKEN_WORDS + i] + weights[i]);
    scores[row] = score;
}

kernel void choose(global uint *token, global const uint *scores, uint count)
{
    uint sum = 0;
    for (uint row = 0; row < count; row++)
        sum = hash(sum + scores[row]);
    *token = sum % 1000;
}
