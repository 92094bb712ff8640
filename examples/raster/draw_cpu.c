#define FUNCTION static inline
#define GLOBAL
#define KEEP_LEAST keep_least

static inline void keep_least(unsigned *place, unsigned candidate)
{
    if (candidate < *place)
        *place = candidate;
}

#include "raster.h"

#include <string.h>

/* Apart from its caller, so that a profile has its calls. */
__attribute__((noinline)) static void rasterise(const struct mesh *mesh, struct tile tile,
                                                unsigned *depths)
{
    for (int i = 0; i < mesh->triangle_count; i++)
        draw_triangle(mesh->vertices, mesh->triangles[i], tile, depths);
}

void draw(const struct mesh *mesh, const struct tile *tiles, int tile_count, unsigned *colours)
{
    memset(colours, 0xff, sizeof(unsigned) * SIDE * SIDE);
    for (int i = 0; i < tile_count; i++)
        rasterise(mesh, tiles[i], colours);
    for (int i = 0; i < SIDE * SIDE; i++)
        colours[i] = colour_of(colours[i]);
}
