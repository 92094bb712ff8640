/* threads: the columns of the views that list threads, processes and runs. */
#pragma once

#include "report/table/view.h"

/* These show the times that the kernel accounted. */
extern const struct column thread_columns[], process_columns[], run_columns[];
/* These show the scope's metric instead. view_for() in views.h chooses between the two. */
extern const struct column thread_metric_columns[], process_metric_columns[], run_metric_columns[];
