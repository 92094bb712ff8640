#include "binary/elf/compressed.h"

#include <gelf.h>
#include <libdeflate.h>
#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack. */

/* Neither format can reach a higher ratio, so a section that claims one is damaged. */
enum { MAX_DEFLATE_RATIO = 1032, MAX_ZSTD_RATIO = 32768 };

ssize_t compressed_section_size(Elf_Scn *section)
{
    Elf64_Shdr header;
    Elf64_Chdr compression;
    if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &compression))
        return -1;
    bool is_zstd = compression.ch_type == COMPRESSED_WITH_ZSTD;
    if ((!is_zstd && compression.ch_type != ELFCOMPRESS_ZLIB) ||
        compression.ch_size / (is_zstd ? MAX_ZSTD_RATIO : MAX_DEFLATE_RATIO) > header.sh_size)
        return -1;
    return (ssize_t)compression.ch_size;
}

bool compressed_section_expand(Elf_Scn *section, void *out)
{
    Elf64_Chdr compression;
    const Elf_Data *data = gelf_getchdr(section, &compression) ? elf_rawdata(section, NULL) : NULL;
    if (!data)
        return false;
    const char *in = (const char *)data->d_buf + sizeof compression;
    size_t in_bytes = data->d_size - sizeof compression;
    if (compression.ch_type == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(out, compression.ch_size, in, in_bytes) == compression.ch_size;
    struct libdeflate_decompressor *expander = libdeflate_alloc_decompressor();
    bool ok = expander &&
              libdeflate_zlib_decompress(expander, in, in_bytes, out, compression.ch_size, NULL) ==
                  LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(expander);
    return ok;
}
