/* flame_chart: a lane of samples and waits as nested frames, each lasting for as long as the stacks
 * that follow each other agree on it. */
#pragma once

#include "analysis/events/timeline.h"

/* Frames come by rising start, and outer ones first. A wait is a frame on top of its stack. */
typedef void frame_visitor(void *context, const char *name, const struct span *span);
void flame_chart(const struct profile *profile, const GArray *spans, frame_visitor *visit,
                 void *context);
