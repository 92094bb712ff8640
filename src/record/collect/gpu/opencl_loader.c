#include "record/collect/gpu/opencl_loader.h"

#include <string.h>

/* No export shows it, but such a loader has the name of the variable that lists the layers. The
 * limit spares us a search through a driver, which can be very large. */
bool opencl_loader_has_layers(struct binary *library)
{
    enum { MAX_LOADER_BYTES = 8 << 20 };
    static const char variable[] = "OPENCL_LAYERS";
    size_t size_bytes = 0;
    const char *image = elf_rawfile(binary_elf(library), &size_bytes);
    return image && size_bytes <= MAX_LOADER_BYTES &&
           memmem(image, size_bytes, variable, sizeof variable);
}
