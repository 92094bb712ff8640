#include "report/table/view.h"

const struct column *view_column(const struct view *view, const char *key)
{
    for (const struct column *column = view->columns; column_exists(column); column++)
        if (g_strcmp0(column->key, key) == 0)
            return column;
    return NULL;
}
