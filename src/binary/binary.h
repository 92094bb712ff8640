/* binary: one ELF file, mapped into memory. The subfolders read its contents: elf/ the raw tables,
 * functions/ the bounds and names of functions, and dwarf/ the debug data.
 *
 * Addresses in this folder are the file's own, so subtract the load bias first. Opening is cheap,
 * because everything else is read on first use. Unless a function says otherwise, its result
 * belongs to the binary and lives as long. A binary, and whatever is made from it, belongs to one
 * thread at a time. Use binary_reopen() for another thread. */
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct binary Binary;

/* Opens the program or library at `path`, which must be 64-bit code for this processor. On failure,
 * returns NULL and sets `err`. The code is G_FILE_ERROR_NOMEM if the file does not fit in
 * memory. */
struct binary *binary_open(const char *path, GError **err);
/* Does the same as binary_open() for the open file `fd`. Afterwards, `fd` may be closed and the
 * file deleted. `path` is used for messages and to find debug files. */
struct binary *binary_open_fd(int fd, const char *path, GError **err);
/* Opens `fd`, which holds the same file as `original`, and returns NULL on failure. The two
 * binaries share their index of functions, which is slow to build. Any thread may call this. */
struct binary *binary_reopen(const struct binary *original, int fd);
void binary_free(struct binary *binary); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

const char *binary_path(const struct binary *binary);
Elf *binary_elf(struct binary *binary);
/* Returns the GNU build id in hex, or NULL if there is none. */
const char *binary_build_id(struct binary *binary);
/* Whether the file has a section called `name`, together with its contents. */
bool binary_has_section(struct binary *binary, const char *name);
/* Returns the separate debug file, found by build id or debug link, or NULL if there is none. */
struct binary *binary_debug_file(struct binary *binary);

struct binary_segment {
    uint64_t addr, size_bytes; /* The segment's address and size in memory. */
    uint64_t file_offset, file_size_bytes;
    uint32_t flags; /* PF_R, PF_W, PF_X */
};

/* Returns the loadable segments in address order, and sets `count`. There is at least one. */
const struct binary_segment *binary_segments(struct binary *binary, size_t *count);
/* Returns the segment that contains `addr`, or NULL. */
const struct binary_segment *binary_segment_at(struct binary *binary, uint64_t addr);
/* Returns how many bytes of an executable segment the file holds from `addr` on. The result is 0 if
 * `addr` is not in such a segment. */
size_t binary_code_size_at(struct binary *binary, uint64_t addr);
/* Returns the file's bytes at `addr`, and sets `size_bytes` to how many it holds from there to the
 * end of the segment. Returns NULL and sets it to 0 if the file holds no bytes for `addr`. */
const uint8_t *binary_bytes_at(struct binary *binary, uint64_t addr, size_t *size_bytes);
/* Returns the address of the default version of the dynamic symbol `name`, or 0 if the file does
 * not define it. */
uint64_t binary_export(struct binary *binary, const char *name);
