#include "raster.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double vector[3];

struct model {
    vector *points;
    struct triangle *triangles;
    int point_count, triangle_count;
};

/* Doubles an array whenever its count reaches a power of two. */
static void *with_room(void *array, int count, size_t size)
{
    if ((count & (count - 1)) == 0 && !(array = reallocarray(array, 2 * (size_t)count + 1, size)))
        err(EXIT_FAILURE, "the mesh is too large");
    return array;
}

static double *add_point(struct model *model)
{
    model->points = with_room(model->points, model->point_count, sizeof(vector));
    return model->points[model->point_count++];
}

static void add_triangle(struct model *model, int a, int b, int c)
{
    model->triangles = with_room(model->triangles, model->triangle_count, sizeof(struct triangle));
    model->triangles[model->triangle_count++] = (struct triangle){ { a, b, c } };
}

/* Each point's normal is the sum of those of the triangles around it, weighted by area. */
static void add_normals(const struct model *model, struct triangle triangle, vector *normals)
{
    const double *a = model->points[triangle.corners[0]], *b = model->points[triangle.corners[1]],
                 *c = model->points[triangle.corners[2]];
    for (int axis = 0; axis < 3; axis++) {
        int j = (axis + 1) % 3, k = (axis + 2) % 3;
        for (int corner = 0; corner < 3; corner++)
            normals[triangle.corners[corner]][axis] +=
                (b[j] - a[j]) * (c[k] - a[k]) - (b[k] - a[k]) * (c[j] - a[j]);
    }
}

/* Centres the model, and scales it to fit. */
static struct mesh finish(struct model model)
{
    vector *normals = calloc((size_t)model.point_count, sizeof(vector)), centre;
    struct vertex *vertices = calloc((size_t)model.point_count, sizeof *vertices);
    if (!normals || !vertices)
        err(EXIT_FAILURE, "the mesh is too large");
    double scale = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (int i = 0; i < model.point_count; i++) {
            low = fmin(low, model.points[i][axis]);
            high = fmax(high, model.points[i][axis]);
        }
        centre[axis] = (low + high) / 2;
        scale = fmin(scale, 1.9 * ONE / fmax(high - low, 1e-30));
    }
    for (int i = 0; i < model.triangle_count; i++)
        add_normals(&model, model.triangles[i], normals);
    for (int i = 0; i < model.point_count; i++) {
        const double *p = model.points[i], *n = normals[i];
        double unit = ONE / fmax(sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]), 1e-100);
        vertices[i] = (struct vertex){ (int)((p[0] - centre[0]) * scale),
                                       (int)((p[1] - centre[1]) * scale),
                                       (int)((p[2] - centre[2]) * scale),
                                       (int)(n[0] * unit),
                                       (int)(n[1] * unit),
                                       (int)(n[2] * unit) };
    }
    free(normals);
    free(model.points);
    return (struct mesh){ vertices, model.triangles, model.point_count, model.triangle_count };
}

static int read_point(struct model *model, char *text)
{
    double *point = add_point(model);
    for (int axis = 0; axis < 3; axis++) {
        char *start = text;
        point[axis] = strtod(start, &text);
        if (text == start || !(fabs(point[axis]) < 1e30))
            return 0;
    }
    return 1;
}

/* A corner is a point's number, from 1 or back from -1, and perhaps more after a slash. */
static int read_face(struct model *model, char *text)
{
    int first = 0, last = 0, count = 0;
    for (char *word = strtok(text, " \t\r\n"); word; word = strtok(NULL, " \t\r\n"), count++) {
        long number = strtol(word, NULL, 10);
        long point = number < 0 ? model->point_count + number : number - 1;
        if (point < 0 || point >= model->point_count)
            return 0;
        if (count >= 2)
            add_triangle(model, first, last, (int)point);
        first = count ? first : (int)point;
        last = (int)point;
    }
    return count >= 3;
}

struct mesh mesh_read(const char *obj_path)
{
    FILE *file = fopen(obj_path, "r");
    if (!file)
        err(EXIT_FAILURE, "cannot read %s", obj_path);
    struct model model = { 0 };
    char *line = NULL;
    size_t room = 0;
    for (long number = 1; getline(&line, &room, file) > 0; number++) {
        line[strcspn(line, "#")] = '\0';
        char *word = line + strspn(line, " \t\xef\xbb\xbf"); /* Or a byte-order mark. */
        if (strcspn(word, " \t") == 1 && ((*word == 'v' && !read_point(&model, word + 1)) ||
                                          (*word == 'f' && !read_face(&model, word + 1))))
            errx(EXIT_FAILURE, "%s, line %ld: not a proper point or face", obj_path, number);
    }
    free(line);
    fclose(file);
    if (!model.triangle_count || !model.point_count)
        errx(EXIT_FAILURE, "%s has no faces: is it an OBJ file?", obj_path);
    return finish(model);
}

/* The trefoil, and a circle around it that lies across its tangent. */
static void put_on_tube(double along, double around, double *point)
{
    double x = cos(along) + 4 * cos(2 * along), y = 4 * sin(2 * along) - sin(along);
    double z = -3 * cos(3 * along), flat = hypot(x, y), length = hypot(flat, z);
    double side = 0.45 * cos(around) / flat, up = 0.45 * sin(around) / (flat * length);
    point[0] = sin(along) + 2 * sin(2 * along) + side * y - up * z * x;
    point[1] = cos(along) - 2 * cos(2 * along) - side * x - up * z * y;
    point[2] = -sin(3 * along) + up * flat * flat;
}

struct mesh mesh_make_knot(void)
{
    enum { ALONG = 2000, AROUND = 150 };
    struct model model = { 0 };
    for (int i = 0; i < ALONG * AROUND; i++) {
        int ring = i / AROUND, next = (ring + 1) % ALONG * AROUND, step = (i + 1) % AROUND;
        double along = 2 * M_PI * ring / ALONG, around = 2 * M_PI * i / AROUND;
        put_on_tube(along, around, add_point(&model));
        add_triangle(&model, i, next + i % AROUND, next + step);
        add_triangle(&model, i, next + step, ring * AROUND + step);
    }
    return finish(model);
}
