/* A z-buffered rasteriser, to profile on the CPU and on a GPU (see docs/tutorial.md). */
#pragma once

#include "pixels.h"

#ifdef __cplusplus
extern "C" {
#endif

struct mesh {
    struct vertex *vertices;
    struct triangle *triangles;
    int vertex_count, triangle_count;
};

struct mesh mesh_read(const char *obj_path);
struct mesh mesh_make_knot(void);

/* Draws the mesh in each tile, into SIDE * SIDE colours. Each of three files has its own. */
void draw(const struct mesh *mesh, const struct tile *tiles, int tile_count, unsigned *colours);

#ifdef __cplusplus
}
#endif
