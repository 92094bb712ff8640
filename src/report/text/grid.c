#include "report/text/grid.h"

#include <string.h>

enum { GAP = 2, COMFORTABLE_TEXT = 24, NARROWEST_TEXT = 8 };

struct sized_column {
    struct grid_column column;
    int width; /* 0 when it is left out. */
};

struct grid {
    GArray *columns;
    GPtrArray *cells; /* The headings are the first row. */
};

struct grid *grid_new(void)
{
    struct grid grid = { g_array_new(false, false, sizeof(struct sized_column)),
                         g_ptr_array_new_with_free_func(g_free) };
    return g_memdup2(&grid, sizeof grid);
}

void grid_free(struct grid *grid)
{
    g_array_unref(grid->columns);
    g_ptr_array_unref(grid->cells);
    g_free(grid);
}

void grid_add_column(struct grid *grid, struct grid_column column)
{
    profile_add(grid->columns, &(struct sized_column){ .column = column });
    grid_take(grid, g_strdup(column.heading));
}

void grid_take(struct grid *grid, char *cell)
{
    g_ptr_array_add(grid->cells, text_escape(cell ? cell : ""));
    g_free(cell);
}

static struct sized_column *column_at(const struct grid *grid, unsigned index)
{
    return &g_array_index(grid->columns, struct sized_column, index);
}

static void measure(struct grid *grid, unsigned index)
{
    bool says_something = false;
    int width = 0;
    for (unsigned i = index; i < grid->cells->len; i += grid->columns->len) {
        const char *cell = grid->cells->pdata[i];
        says_something |= i > index && *cell && strcmp(cell, "-") != 0;
        width = MAX(width, text_width(cell));
    }
    column_at(grid, index)->width = says_something ? width : 0;
}

/* Returns the grid's width if every column of text is limited to `limit`. */
static int width_with(const struct grid *grid, int limit)
{
    int total = -GAP;
    for (unsigned i = 0; i < grid->columns->len; i++) {
        const struct sized_column *sized = column_at(grid, i);
        if (sized->width > 0)
            total += (sized->column.attached ? 0 : GAP) +
                     (sized->column.left ? MIN(sized->width, limit) : sized->width);
    }
    return total;
}

static void fit(struct grid *grid, int width)
{
    for (unsigned i = grid->columns->len; i-- > 0 && width_with(grid, COMFORTABLE_TEXT) > width;)
        if (column_at(grid, i)->column.spare)
            column_at(grid, i)->width = 0;
    int limit = width;
    while (limit > NARROWEST_TEXT && width_with(grid, limit) > width)
        limit--;
    for (unsigned i = 0; i < grid->columns->len; i++)
        if (column_at(grid, i)->column.left && !column_at(grid, i)->column.is_verbatim)
            column_at(grid, i)->width = MIN(column_at(grid, i)->width, limit);
}

static void print_row(const struct grid *grid, unsigned first, FILE *out, bool color)
{
    int owed = -GAP; /* Spaces are written only before text, so that no line ends in them. */
    for (unsigned i = 0; i < grid->columns->len; i++) {
        const struct sized_column *sized = column_at(grid, i);
        if (sized->width == 0)
            continue;
        g_autofree char *cell = text_shorten(grid->cells->pdata[first + i], sized->width);
        int padding = sized->width - text_width(cell);
        owed += (sized->column.attached ? 0 : GAP) + (sized->column.left ? 0 : padding);
        if (*cell) {
            const char *sgr = first == 0 ? "1" : sized->column.color;
            fprintf(out, "%*s", MAX(owed, 0), "");
            if (color && sgr)
                fprintf(out, "\033[%sm%s\033[0m", sgr, cell);
            else
                fputs(cell, out);
            owed = 0;
        }
        owed += sized->column.left ? padding : 0;
    }
    fputc('\n', out);
}

void grid_print(struct grid *grid, FILE *out, const struct style *style)
{
    g_assert(grid->cells->len % grid->columns->len == 0);
    for (unsigned i = 0; i < grid->columns->len; i++)
        measure(grid, i);
    fit(grid, style->width);
    for (unsigned first = 0; first < grid->cells->len; first += grid->columns->len)
        print_row(grid, first, out, style->color);
}
