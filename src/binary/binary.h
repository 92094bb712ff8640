/* binary: one ELF file. Addresses in this folder are the file's own, so subtract the load bias
 * first. Opening is cheap, and everything else is read on first use. A binary and whatever is made
 * from it belong to one thread at a time; open the file again for another. */
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct binary Binary;

struct binary *binary_open(const char *path, GError **err);
/* Maps the file, so fd may be closed and the file deleted. The path is for finding debug files. */
/* A file that does not fit in memory fails with G_FILE_ERROR_NOMEM. */
struct binary *binary_open_fd(int fd, const char *path, GError **err);
void binary_free(struct binary *binary); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

const char *binary_path(const struct binary *binary);
Elf *binary_elf(struct binary *binary);
const char *binary_build_id(struct binary *binary); /* In hex, or NULL. */
bool binary_has_section(struct binary *binary, const char *name);
/* The separate debug file, found by build id or debug link. NULL if there is none. */
struct binary *binary_debug_file(struct binary *binary);

struct binary_segment {
    uint64_t addr, size_bytes; /* In memory. */
    uint64_t file_offset, file_size_bytes;
    uint32_t flags; /* PF_R, PF_W, PF_X */
};

/* The loadable segments, by rising address. There is at least one. */
const struct binary_segment *binary_segments(struct binary *binary, size_t *count);
/* NULL if addr lies in none. */
const struct binary_segment *binary_segment_at(struct binary *binary, uint64_t addr);
/* How many executable bytes the file holds from addr on. */
size_t binary_code_size_at(struct binary *binary, uint64_t addr);
/* The file's bytes from addr to the end of its segment. NULL if the file holds none there. */
const uint8_t *binary_bytes_at(struct binary *binary, uint64_t addr, size_t *size_bytes);
/* The address of a dynamic symbol that the file defines, in its default version, or 0. */
uint64_t binary_export(struct binary *binary, const char *name);
