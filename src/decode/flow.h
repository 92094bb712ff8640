/* flow: the functions of an x86-64 binary, and every way in which control gets into them. */
#pragma once

#include "binary/functions/symtab.h"
#include "decode/insn.h"

/* What is known of one address of code. */
enum flow_mark {
    MARK_TARGET = 1 << 0,  /* Control comes here other than from the instruction before. */
    MARK_FIXED = 1 << 1,   /* Some of it by a way that is not among the branches. */
    MARK_POINTER = 1 << 2, /* Data may hold this address. */
    MARK_READ = 1 << 3,    /* Code reads it as data. */
};

enum piece_role { ROLE_FUNCTION, ROLE_PART, ROLE_LIKELY_PART, ROLE_STUB };

/* The code of one symbol. */
struct piece {
    const char *name;
    const uint8_t *bytes;
    const struct piece *whole; /* The function that it belongs to, or itself. */
    uint32_t addr, end;
    uint32_t padded_end; /* The bytes from end to here are padding, which nothing uses. */
    uint32_t slot;       /* The GOT slot that a stub jumps through. */
    enum piece_role role;
    bool is_irregular; /* Its bytes do not read as one sequence of instructions. */
    bool is_read;      /* The program may copy, compare or rewrite its bytes. */
    bool jumps_indirectly, loops_indirectly, is_called, caller_reads_flags;
};

/* A direct branch that is certainly code, and that leaves its piece or leads near its start. */
struct branch {
    uint32_t addr, target;
    uint8_t size_bytes, field_size_bytes, flow;
    bool is_through_slot; /* The target is then a GOT slot. */
};

/* A GOT slot for a function of the same file. */
struct own_slot {
    const char *name;
    uint32_t function;
};

/* A word of data that holds the address of a function. */
struct stored_pointer {
    uint32_t place, function;
};

struct flow {
    struct binary *binary;
    struct insn_decoder *decoder;
    uint64_t start, end;  /* Of all the code, and one byte more so that its end can be marked. */
    uint64_t image_start; /* Where the first segment begins. */
    uint8_t *marks;
    struct piece *pieces;
    size_t piece_count;
    uint32_t *piece_by_block;
    GArray *branches;      /* By rising address. */
    GHashTable *own_slots; /* From a slot's address. */
    GHashTable *imports;   /* From the address of any GOT slot to its symbol's name. */
    GArray *takers;        /* Where instructions may put an address of code in a register. */
    GArray *pointers;      /* Of stored_pointer, by rising place. */
    bool is_fixed_address, uses_gs;
    bool maps_executable; /* It passes PROT_EXEC to mmap or mprotect. */
    bool locates_code;    /* It asks the loader where executable segments lie. */
    bool reads_all_code;  /* It reads whole segments of code, so none of it may be changed. */
};

enum { FLOW_HEAD_BYTES = 16 };

/* The clause with which flow_read() refuses a module that reads whole segments of its code. */
#define FLOW_READS_ALL_CODE "it reads its own code, which counting would change"

typedef struct flow Flow;
/* Fails with a clause if the code cannot be understood as a whole. */
struct flow *flow_read(struct binary *binary, GError **err);
void flow_free(struct flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)

struct piece *flow_piece_at(const struct flow *flow, uint64_t addr); /* Or NULL. */
/* The first that ends after addr, which lies in the code; or else the end of the array. */
struct piece *flow_piece_from(const struct flow *flow, uint64_t addr);
/* An instruction of the piece. */
struct insn flow_decode(const struct flow *flow, const struct piece *piece, uint64_t addr);

static inline unsigned flow_marks(const struct flow *flow, uint64_t addr)
{
    return addr >= flow->start && addr < flow->end ? flow->marks[addr - flow->start] : 0;
}

static inline void flow_mark(struct flow *flow, uint64_t addr, unsigned marks)
{
    if (addr >= flow->start && addr < flow->end)
        flow->marks[addr - flow->start] |= marks;
}

/* The address of code that the instruction takes, or 0. */
static inline uint64_t flow_address_taken(const struct flow *flow, const struct insn *insn)
{
    if (!(insn->traits & INSN_PC_RELATIVE))
        return flow->is_fixed_address && flow_marks(flow, insn->immediate) & MARK_POINTER
                   ? insn->immediate
                   : 0;
    if (insn->traits & INSN_ADDRESS_ONLY)
        return flow_marks(flow, insn->target) & MARK_POINTER ? insn->target : 0;
    const struct own_slot *slot =
        g_hash_table_lookup(flow->own_slots, GSIZE_TO_POINTER(insn->target));
    return slot ? slot->function : 0;
}

/* Returns the first stored pointer that lies at `place` or later, or NULL. */
const struct stored_pointer *flow_pointer_from(const struct flow *flow, uint64_t place);
/* Returns the address of data that the instruction names, if a pointer to a function is stored
 * there or shortly after it; otherwise 0. */
uint64_t flow_table_taken(const struct flow *flow, const struct insn *insn);
/* Whether the instruction takes the address at which the module's image begins. */
bool flow_takes_image_start(const struct flow *flow, const struct insn *insn);
/* Returns the name of the function that a call or jump leads to, or NULL if that is unknown. */
const char *flow_callee_name(const struct flow *flow, const struct insn *insn);

/* The steps of flow_read. */
void flow_find_pointers(struct flow *flow);
void flow_scan_code(struct flow *flow);
void flow_prove_padding(struct flow *flow);
void flow_find_reads(struct flow *flow);
void flow_find_executable_mappings(struct flow *flow);
/* Examines a function that the module passes to dl_iterate_phdr. */
void flow_examine_header_callback(struct flow *flow, uint64_t callback);
/* The next section that the file loads, with its bytes. NULL after the last. */
Elf_Scn *flow_next_section(struct binary *binary, Elf_Scn *section, Elf64_Shdr *header,
                           const uint8_t **bytes);
