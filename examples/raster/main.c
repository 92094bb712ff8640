#include "raster.h"

#include <err.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ACROSS = 5 };

static void save_picture(const unsigned *colours, const char *path)
{
    png_image image = {
        .version = PNG_IMAGE_VERSION, SIDE, SIDE, PNG_FORMAT_RGBA, .flags = PNG_IMAGE_FLAG_FAST
    };
    if (!png_image_write_to_file(&image, path, 0, colours, 0, NULL))
        errx(EXIT_FAILURE, "cannot save %s: %s", path, image.message);
}

int main(int argc, char **argv)
{
    const char *path = "raster.png";
    int across = 1;
    for (int option; (option = getopt(argc, argv, "n:o:")) != -1;) {
        if (option == 'o')
            path = optarg;
        else if (option == 'n' && (!strcmp(optarg, "1") || !strcmp(optarg, "25")))
            across = strcmp(optarg, "1") ? MAX_ACROSS : 1;
        else
            errx(EXIT_FAILURE, "usage: %s [-n 1|25] [-o PICTURE.png] [MESH.obj]", argv[0]);
    }
    struct mesh mesh = optind < argc ? mesh_read(argv[optind]) : mesh_make_knot();

    struct tile tiles[MAX_ACROSS * MAX_ACROSS];
    int side = SIDE / across;
    for (int i = 0; i < across * across; i++)
        tiles[i] = (struct tile){ i % across * side, i / across * side, side };
    static unsigned colours[SIDE * SIDE];
    draw(&mesh, tiles, across * across, colours);
    save_picture(colours, path);
}
