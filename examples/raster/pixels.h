/* From triangles to pixels, in the common part of C, OpenCL C and CUDA. It uses only whole numbers,
 * and keeps the least of each pixel's candidates, so every device draws the very same picture in
 * whatever order it works. The includer defines FUNCTION, GLOBAL and KEEP_LEAST. */

enum {
    SIDE = 2000,     /* Of the picture, in pixels. */
    ONE = 1 << 14,   /* The mesh lies between minus this and this, and normals are this long. */
    SUBPIXELS = 256, /* Along each side of a pixel. */
};

#define EMPTY 0xffffffffu /* Otherwise a pixel holds a depth, and under it 8 bits of light. */

struct vertex {
    int x, y, z;
    int normal_x, normal_y, normal_z;
};

struct triangle {
    int corners[3];
};

/* The square in which one copy of the mesh is drawn, in pixels. */
struct tile {
    int left, top, side;
};

#ifdef FUNCTION
struct point {
    long x, y;
};

FUNCTION struct point project(struct vertex vertex, struct tile tile)
{
    long side = (long)tile.side * SUBPIXELS - 1;
    struct point point = { tile.left * SUBPIXELS + (ONE + vertex.x) * side / (2 * ONE),
                           tile.top * SUBPIXELS + (ONE - vertex.y) * side / (2 * ONE) };
    return point;
}

FUNCTION long twice_area(struct point a, struct point b, struct point c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

FUNCTION long least(long a, long b, long c)
{
    return a < b && a < c ? a : b < c ? b : c;
}

/* A point's weights are its barycentric coordinates, times the triangle's area. */
#define BLEND(field) ((v[0].field * w[0] + v[1].field * w[1] + v[2].field * w[2]) / area)

FUNCTION unsigned shade(const struct vertex *v, const long *w, long area)
{
    /* The lamp is up, to the left and in front: (-2, 3, 6) / 7. */
    long facing = (-2 * BLEND(normal_x) + 3 * BLEND(normal_y) + 6 * BLEND(normal_z)) / 7;
    long light = 40 + (facing > 0 ? facing * 214 / ONE : 0);
    return (unsigned)((ONE - BLEND(z)) << 8 | light);
}

FUNCTION void draw_triangle(GLOBAL const struct vertex *vertices, struct triangle triangle,
                            struct tile tile, GLOBAL unsigned *depths)
{
    struct vertex v[3] = { vertices[triangle.corners[0]], vertices[triangle.corners[1]],
                           vertices[triangle.corners[2]] };
    struct point a = project(v[0], tile), b = project(v[1], tile), c = project(v[2], tile);
    long area = twice_area(a, b, c), sign = area < 0 ? -1 : 1;
    long right = -least(-a.x, -b.x, -c.x), bottom = -least(-a.y, -b.y, -c.y);
    for (long y = least(a.y, b.y, c.y) / SUBPIXELS; area && y * SUBPIXELS <= bottom; y++) {
        for (long x = least(a.x, b.x, c.x) / SUBPIXELS; x * SUBPIXELS <= right; x++) {
            struct point p = { x * SUBPIXELS + SUBPIXELS / 2, y * SUBPIXELS + SUBPIXELS / 2 };
            long w[3] = { twice_area(p, b, c), twice_area(a, p, c), twice_area(a, b, p) };
            if (sign * w[0] >= 0 && sign * w[1] >= 0 && sign * w[2] >= 0)
                KEEP_LEAST(&depths[y * SIDE + x], shade(v, w, area));
        }
    }
}

/* As red, green, blue and alpha bytes. */
FUNCTION unsigned colour_of(unsigned pixel)
{
    unsigned light = pixel & 0xff;
    return pixel == EMPTY ? 0xff281c14 : 0xff000000 | light / 2 << 16 | light * 3 / 4 << 8 | light;
}
#endif
