/* view: one description of an analysis's rows, which serves text, JSON and CSV. */
#pragma once

#include "analysis/scope.h"
#include "report/text/text.h"

enum column_type {
    COLUMN_TEXT,       /* const char * */
    COLUMN_LINES,      /* const char *, with an item on each line. JSON has them as a list. */
    COLUMN_LIST,       /* An array of texts, up to a NULL. Only JSON has more than the first. */
    COLUMN_FLAG,       /* bool. In text, the heading is the mark that a true row gets. */
    COLUMN_ID,         /* int32_t, sorted upwards. */
    COLUMN_COUNT,      /* double */
    COLUMN_AMOUNT,     /* double, in the view's unit. */
    COLUMN_PER_CALL,   /* The same, but of any size. */
    COLUMN_NUMBER,     /* double, without a unit. */
    COLUMN_SHARE,      /* double, a fraction. */
    COLUMN_CUMULATIVE, /* The sum of the shares so far. */
    COLUMN_PLACE,      /* struct site, as one short text. */
    COLUMN_UNKNOWN,    /* Part of the interface, but this view has nothing for it. */
};

/* A value of any type: unknown if it has neither text nor number. */
struct cell {
    const char *text;
    double number;
};

struct column {
    /* In JSON and CSV; NULL for a column that only text has. JSON gathers adjacent keys such as
     * per_call.n into an object, which is null if the first of them is unknown. */
    const char *key;
    const char *heading; /* In text; NULL for one that it lacks. */
    enum column_type type;
    size_t offset; /* In the row. */
    /* For a field that is not of the type's own kind. */
    struct cell (*read)(const struct profile *profile, const void *field);
    /* For a text that is more than the value. It takes the whole row, and may return NULL. */
    char *(*show)(const struct profile *profile, const void *row);
    bool adds;            /* Its sum means something. */
    bool spare;           /* A narrow terminal can do without it. */
    bool indents;         /* It shows a tree's depth. */
    bool dittos;          /* It is blank where the row above has the same function. */
    bool if_varied;       /* Text has it only if its rows differ. */
    bool if_any;          /* Text leaves out a 0, and the column if all are. */
    bool is_element;      /* JSON gathers it with its neighbours into an array, not an object. */
    bool is_detail;       /* The summary does without it. */
    bool is_label;        /* It names the rows of sums, in a view that has no column "name". */
    const char *footnote; /* For a flag's mark. */
};

/* Where the HTML page shows a view's table. */
struct view_on_page {
    const char *title; /* NULL if the page does not have the table. */
    /* The tab that holds it, as the page's address names it. NULL if the script places it. */
    const char *tab;
    const char *tab_title; /* Used if this is the tab's first table that has rows. */
    bool leads_tab;        /* It comes before the tab's other tables. */
    bool has_own_names;    /* A name in it is not a function's, even if a function has it too. */
};

struct view {
    const char *name, *purpose;
    const char *array; /* Its key in JSON. */
    const char *row_noun, *rows_noun;
    GArray *(*rows)(const struct scope *scope);
    const struct column *columns; /* Ends at one with neither key nor heading. */
    const char *metric;           /* If --metric does not choose it. */
    const char *crowded_sort;     /* The order of a text that cannot show every row. */
    bool has_location;            /* Its rows are about functions, and begin with a struct site. */
    bool is_tree;                 /* Its rows begin with a struct tree_row. */
    bool is_graph;     /* Its rows are struct graph_row, and the options choose whole blocks. */
    const char *title; /* If it does not divide the metric, and so owes nothing to samples. */
    void (*print_remarks)(FILE *out, const struct style *style, const struct scope *scope);
    const char *section;  /* If the summary has its first rows: the first column's heading there. */
    bool has_own_section; /* The summary chooses those rows, and their place. */
    const char *companion; /* A view whose table follows this one's in text. */
    int companion_rows;    /* How many rows it has as one, unless the user says; 0 for the usual. */
    bool always_in_json;
    bool shows_mean;
    bool spans_runs; /* With a mean: each row is that of several runs already. */
    struct view_on_page page;
};

/* Returns the column with this key, or NULL. */
const struct column *view_column(const struct view *view, const char *key);

static inline bool column_exists(const struct column *column)
{
    return column->key || column->heading;
}

#define INFLATED_FOOTNOTE                                                                          \
    "* Counting or timing its calls is a large part of this time; 'tare run --runs 3' takes "      \
    "times from untouched runs."
