kernel void rasterise(global const struct vertex *vertices, global const struct triangle *triangles,
                      int count, struct tile tile, global unsigned *depths)
{
    if (get_global_id(0) < count)
        draw_triangle(vertices, triangles[get_global_id(0)], tile, depths);
}

kernel void colour(global unsigned *pixels)
{
    pixels[get_global_id(0)] = colour_of(pixels[get_global_id(0)]);
}
