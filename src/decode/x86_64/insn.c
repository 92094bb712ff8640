/* Decodes instructions quickly by caching the results of Zydis.
 *
 * An instruction's "shape" is everything about it except the values of its displacement and
 * immediate. The shape depends only on the bytes that come before those values, and a program uses
 * only a few thousand such byte sequences. So Zydis decodes each sequence once, and a trie indexed
 * by those bytes remembers the shape. Decoding mostly waits for memory, so equal shapes are stored
 * once, and a link also holds the length that leads to the next instruction. */
#include "decode/insn.h"

#include <Zydis/Zydis.h>
#include <string.h>

struct shape {
    uint16_t traits;
    uint8_t flow, size_bytes;
    uint8_t field_offset, field_size_bytes;
    uint8_t immediate_offset, immediate_size_bytes;
    uint8_t modrm_offset;
};
enum { SHAPE_BYTES = offsetof(struct shape, modrm_offset) + 1 }; /* Without the padding. */

/* A link in the trie is 0 if it has not been seen yet, or the index of the next node, or leads to a
 * shape. It then holds SHAPE_LINK, the shape's index, and its size in the lowest SIZE_BITS. */
enum { SHAPE_LINK = 0x8000, SIZE_BITS = 4, MAX_SHAPES = SHAPE_LINK >> SIZE_BITS };

struct node {
    uint16_t links[256];
};

/* Node 0 is always empty, so that a link which has not been seen leads to no other. */
enum { ROOT_NODE = 1 };

enum { WINDOW_BYTES = 16 << 10, LANES = 4, LANE_KEY_BYTES = 5 };
/* An instruction's values are read as whole words. */
enum { READ_BYTES = ZYDIS_MAX_INSTRUCTION_LENGTH + sizeof(uint64_t) };

struct insn_decoder {
    ZydisDecoder zydis;
    GArray *nodes, *shapes;
    /* The code that insn_decode_all() has last looked ahead in, and the link to the shape at each
     * of its bytes where that has been looked up. The others have no SHAPE_LINK. */
    const uint8_t *window;
    size_t window_bytes;
    uint16_t *window_links;
};

struct insn_decoder *insn_decoder_new(void)
{
    struct insn_decoder *decoder = g_new0(struct insn_decoder, 1);
    ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    decoder->nodes = g_array_set_size(g_array_new(false, true, sizeof(struct node)), ROOT_NODE + 1);
    decoder->shapes = g_array_new(false, false, sizeof(struct shape));
    return decoder;
}

void insn_decoder_free(struct insn_decoder *decoder)
{
    g_array_unref(decoder->nodes);
    g_array_unref(decoder->shapes);
    g_free(decoder->window_links);
    g_free(decoder);
}

static enum insn_flow flow_of(const ZydisDecodedInstruction *in)
{
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return FLOW_TRAP;
    case ZYDIS_MNEMONIC_XABORT:
    case ZYDIS_MNEMONIC_XEND:
        return FLOW_NEXT;
    default:
        break;
    }
    switch (in->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
        return FLOW_INVALID;
    default:
        return in->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ? FLOW_INVALID : FLOW_NEXT;
    }
}

static unsigned traits_of_mnemonic(const ZydisDecodedInstruction *in)
{
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return INSN_FILLER | INSN_ADDRESS_ONLY;
    case ZYDIS_MNEMONIC_INT3:
        return INSN_FILLER;
    case ZYDIS_MNEMONIC_LEA:
        return INSN_ADDRESS_ONLY;
    case ZYDIS_MNEMONIC_ENDBR64:
        return INSN_LANDING;
    case ZYDIS_MNEMONIC_RDGSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
        return INSN_USES_GS;
    /* The kernel reports the address of these instructions, and the child of a clone resumes
     * there. */
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    /* These branches have no 32-bit form, or cannot be rewritten as a plain conditional jump. */
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_JRCXZ:
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
    case ZYDIS_MNEMONIC_XBEGIN:
        return INSN_PINNED;
    default:
        return 0;
    }
}

static unsigned traits_of_flags(const ZydisDecodedInstruction *in)
{
    const ZydisAccessedFlagsMask status = ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_ZF |
                                          ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_PF;
    const ZydisAccessedFlags *flags = in->cpu_flags;
    if (!flags || in->meta.category == ZYDIS_CATEGORY_SYSCALL)
        return 0;
    ZydisAccessedFlagsMask set = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    /* A shift or a repetition by a count of zero leaves the flags as they were. */
    bool by_cl = in->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (in->opcode & 0xfe) == 0xd2;
    bool may_skip = by_cl || in->meta.category == ZYDIS_CATEGORY_STRINGOP;
    set = may_skip ? 0 : set;
    return (flags->tested & status ? INSN_READS_FLAGS : 0) |
           ((set & status) == status ? INSN_SETS_FLAGS : 0) |
           (flags->tested & ZYDIS_CPUFLAG_CF ? INSN_READS_CARRY : 0) |
           (set & ZYDIS_CPUFLAG_CF ? INSN_SETS_CARRY : 0);
}

static unsigned traits_of_stack(const ZydisDecodedInstruction *in)
{
    enum { SP = 4 };
    bool has_modrm = in->attributes & ZYDIS_ATTRIB_HAS_MODRM;
    unsigned base = in->attributes & ZYDIS_ATTRIB_HAS_SIB ? in->raw.sib.base : in->raw.modrm.rm;
    if (!has_modrm)
        return in->mnemonic == ZYDIS_MNEMONIC_PUSH && !in->raw.imm[0].size ? INSN_OPENS_FRAME : 0;
    if (base != SP || in->raw.rex.B)
        return 0;
    bool subtracts = in->mnemonic == ZYDIS_MNEMONIC_SUB && in->raw.modrm.mod == 3;
    return INSN_USES_SP | (subtracts ? INSN_OPENS_FRAME : 0);
}

static struct shape shape_of(const ZydisDecodedInstruction *in)
{
    struct shape shape = {
        .traits = traits_of_mnemonic(in) | traits_of_flags(in) | traits_of_stack(in),
        .flow = flow_of(in),
        .size_bytes = in->length,
        .modrm_offset = in->attributes & ZYDIS_ATTRIB_HAS_MODRM ? in->raw.modrm.offset : 0,
    };
    if (in->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS)
        shape.traits |= INSN_USES_GS;
    if (shape.flow == FLOW_TRAP || in->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        shape.traits |= INSN_PINNED;

    if (in->raw.imm[0].is_relative) {
        shape.traits |= INSN_DIRECT;
        shape.field_offset = in->raw.imm[0].offset;
        shape.field_size_bytes = in->raw.imm[0].size / 8;
    } else if (in->raw.imm[0].size >= 32) {
        shape.immediate_offset = in->raw.imm[0].offset;
        shape.immediate_size_bytes = in->raw.imm[0].size / 8;
    }
    if (shape.modrm_offset && in->raw.modrm.mod == 0 && in->raw.modrm.rm == 5 &&
        in->raw.disp.size) {
        shape.traits |= INSN_PC_RELATIVE | (in->address_width == 64 ? 0 : INSN_PINNED);
        shape.field_offset = in->raw.disp.offset;
        shape.field_size_bytes = 4;
    } else if (in->raw.disp.size >= 32 && !shape.immediate_size_bytes) {
        shape.traits |= INSN_ABSOLUTE;
        shape.immediate_offset = in->raw.disp.offset;
        shape.immediate_size_bytes = in->raw.disp.size / 8;
    }
    return shape;
}

/* Returns the index of `shape`, which is added if it is new. */
static unsigned index_of(GArray *shapes, const struct shape *shape)
{
    for (unsigned i = 0; i < shapes->len; i++)
        if (memcmp(&g_array_index(shapes, struct shape, i), shape, SHAPE_BYTES) == 0)
            return i;
    return g_array_append_vals(shapes, shape, 1)->len - 1;
}

static void remember(struct insn_decoder *decoder, const uint8_t *key, size_t key_bytes,
                     struct shape shape)
{
    if (decoder->nodes->len + key_bytes >= SHAPE_LINK || decoder->shapes->len >= MAX_SHAPES)
        return;
    unsigned node = ROOT_NODE;
    for (size_t i = 0; i + 1 < key_bytes; i++) {
        uint16_t *link = &g_array_index(decoder->nodes, struct node, node).links[key[i]];
        if (*link) {
            node = *link;
        } else {
            node = *link = decoder->nodes->len;
            g_array_set_size(decoder->nodes, node + 1);
        }
    }
    g_array_index(decoder->nodes, struct node, node).links[key[key_bytes - 1]] =
        SHAPE_LINK | index_of(decoder->shapes, &shape) << SIZE_BITS | shape.size_bytes;
}

static struct shape learn(struct insn_decoder *decoder, const uint8_t *bytes, size_t size_bytes)
{
    ZydisDecodedInstruction in;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder->zydis, NULL, bytes, size_bytes, &in)) ||
        flow_of(&in) == FLOW_INVALID)
        return (struct shape){ .flow = FLOW_INVALID, .size_bytes = 1, .traits = INSN_PINNED };
    struct shape shape = shape_of(&in);
    size_t key_bytes = in.raw.disp.size     ? in.raw.disp.offset
                       : in.raw.imm[0].size ? in.raw.imm[0].offset
                                            : in.length;
    /* 3DNow! puts its opcode last. */
    if (in.encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        remember(decoder, bytes, key_bytes, shape);
    return shape;
}

/* Returns the link to the shape of the instruction, or 0 if it is not known. */
static unsigned recall(const struct insn_decoder *decoder, const uint8_t *bytes, size_t size_bytes)
{
    unsigned link = ROOT_NODE;
    for (size_t i = 0; i < size_bytes; i++) {
        link = g_array_index(decoder->nodes, struct node, link).links[bytes[i]];
        if (link >= SHAPE_LINK)
            return link % (1 << SIZE_BITS) <= size_bytes ? link : 0;
        if (!link)
            break;
    }
    return 0;
}

/* Reads a signed number of `size_bytes`, or returns 0 if that is 0. Eight bytes must be readable.
 * It avoids branching on the size, which would often be mispredicted. */
static uint64_t read_signed(const uint8_t *bytes, size_t size_bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    unsigned unused_bits = -(size_bytes * CHAR_BIT) % 64;
    return (uint64_t)((int64_t)(word << unused_bits) >> unused_bits) & -(uint64_t)(size_bytes != 0);
}

/* READ_BYTES must be readable. */
static inline void describe(const struct shape *shape, const uint8_t *bytes, uint64_t addr,
                            struct insn *insn)
{
    uint64_t distance = read_signed(bytes + shape->field_offset, shape->field_size_bytes);
    *insn = (struct insn){
        .addr = addr,
        .target = addr + shape->size_bytes + distance,
        .immediate = read_signed(bytes + shape->immediate_offset, shape->immediate_size_bytes),
        .traits = shape->traits,
        .flow = shape->flow,
        .size_bytes = shape->size_bytes,
        .field_offset = shape->field_offset,
        .field_size_bytes = shape->field_size_bytes,
        .modrm_offset = shape->modrm_offset,
    };
}

static const struct shape *shape_at(const struct insn_decoder *decoder, unsigned link)
{
    return &g_array_index(decoder->shapes, struct shape, (link - SHAPE_LINK) >> SIZE_BITS);
}

void insn_decode(struct insn_decoder *decoder, const uint8_t *bytes, size_t size_bytes,
                 uint64_t addr, struct insn *insn)
{
    unsigned link = recall(decoder, bytes, size_bytes);
    if (link && size_bytes >= READ_BYTES) {
        describe(shape_at(decoder, link), bytes, addr, insn);
        return;
    }
    struct shape shape = link ? *shape_at(decoder, link) : learn(decoder, bytes, size_bytes);
    uint8_t padded[READ_BYTES] = { 0 };
    describe(&shape, memcpy(padded, bytes, shape.size_bytes), addr, insn);
}

/* Does what recall() does for a key of up to LANE_KEY_BYTES, without a branch. Once it has reached
 * a shape, it reads zeros from the empty node. */
static inline uint16_t recall_blindly(const struct node *nodes, const uint8_t *bytes)
{
    uint16_t link = nodes[ROOT_NODE].links[bytes[0]];
#pragma GCC unroll 8
    for (int i = 1; i < LANE_KEY_BYTES; i++) {
        uint16_t found = link & (uint16_t)((int16_t)link >> 15);
        link = found | nodes[link ^ found].links[bytes[i]];
    }
    return link;
}

/* An instruction begins where the last one ends, so a sweep waits for each look-up in turn. To keep
 * the processor busy, this sweeps several parts of the window at once. Each lane starts at an
 * arbitrary byte, and meets the true boundaries within a few instructions. */
static void look_ahead(struct insn_decoder *decoder, const uint8_t *bytes, size_t size_bytes)
{
    if (!decoder->window_links)
        decoder->window_links = g_new(uint16_t, WINDOW_BYTES + 1);
    size_t lane_bytes = MIN(size_bytes - READ_BYTES, WINDOW_BYTES) / LANES;
    decoder->window = bytes;
    decoder->window_bytes = lane_bytes * LANES;
    uint16_t *links = memset(decoder->window_links, 0, decoder->window_bytes * sizeof *links);
    const struct node *nodes = (const struct node *)decoder->nodes->data;
    size_t offsets[LANES] = { 0 };
    for (size_t done_bytes = 0; done_bytes < decoder->window_bytes;) {
        done_bytes = 0;
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            size_t at = lane * lane_bytes + offsets[lane];
            uint16_t link = links[at] = recall_blindly(nodes, bytes + at);
            size_t length = link % (1 << SIZE_BITS);
            offsets[lane] = MIN(offsets[lane] + MAX(length, 1), lane_bytes);
            done_bytes += offsets[lane];
        }
    }
}

size_t insn_decode_all(struct insn_decoder *decoder, struct insn_span span, struct insn *insns)
{
    struct insn *insn = insns;
    for (size_t at = 0; at < span.size_bytes; insn++) {
        const uint8_t *bytes = span.bytes + at;
        size_t offset = (uintptr_t)bytes - (uintptr_t)decoder->window;
        if (offset >= decoder->window_bytes && span.readable_bytes - at >= 2 * READ_BYTES) {
            look_ahead(decoder, bytes, span.readable_bytes - at);
            offset = 0;
        }
        unsigned link = offset < decoder->window_bytes ? decoder->window_links[offset] : 0;
        size_t length = link % (1 << SIZE_BITS);
        if (link >= SHAPE_LINK && length <= span.size_bytes - at) {
            describe(shape_at(decoder, link), bytes, span.addr + at, insn);
            at += length;
        } else {
            insn_decode(decoder, bytes, span.size_bytes - at, span.addr + at, insn);
            at += insn->size_bytes;
        }
    }
    return insn - insns;
}
