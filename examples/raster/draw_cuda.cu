#define FUNCTION static __device__
#define GLOBAL
#define KEEP_LEAST atomicMin
#include "raster.h"

#include <cstdlib>
#include <err.h>

enum { BLOCK = 128, PICTURE_BYTES = sizeof(unsigned) * SIDE * SIDE };

__global__ void rasterise(const vertex *vertices, const triangle *triangles, int count, tile tile,
                          unsigned *depths)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        draw_triangle(vertices, triangles[i], tile, depths);
}

__global__ void colour(unsigned *pixels)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    pixels[i] = colour_of(pixels[i]);
}

static void check(cudaError_t error, const char *step)
{
    if (error != cudaSuccess)
        errx(EXIT_FAILURE, "CUDA could not %s: %s", step, cudaGetErrorString(error));
}

template <class T> static T *upload(const T *items, int count)
{
    T *copy = nullptr;
    check(cudaMalloc(&copy, sizeof(T) * count), "allocate the mesh");
    check(cudaMemcpy(copy, items, sizeof(T) * count, cudaMemcpyHostToDevice), "copy the mesh");
    return copy;
}

void draw(const mesh *mesh, const tile *tiles, int tile_count, unsigned *colours)
{
    const vertex *vertices = upload(mesh->vertices, mesh->vertex_count);
    const triangle *triangles = upload(mesh->triangles, mesh->triangle_count);
    unsigned *pixels = nullptr;
    check(cudaMalloc(&pixels, PICTURE_BYTES), "allocate the picture");
    check(cudaMemset(pixels, 0xff, PICTURE_BYTES), "clear the picture");
    int blocks = (mesh->triangle_count + BLOCK - 1) / BLOCK;
    for (int i = 0; i < tile_count; i++)
        rasterise<<<blocks, BLOCK>>>(vertices, triangles, mesh->triangle_count, tiles[i], pixels);
    colour<<<SIDE * SIDE / BLOCK, BLOCK>>>(pixels);
    check(cudaGetLastError(), "launch the kernels");
    check(cudaMemcpy(colours, pixels, PICTURE_BYTES, cudaMemcpyDeviceToHost), "fetch the picture");
}
