/* flame_chart: turns a thread's samples and waits into nested frames. A frame lasts as long as
 * consecutive stacks contain it. */
#pragma once

#include "analysis/events/timeline.h"

/* `spans` holds one thread's samples and waits: the struct span that timeline_visit() gives for
 * LANE_STACKS. flame_chart() calls `visit` with the name and the extent of each frame that they
 * form. Frames come in order of their start, outer ones first. A wait is an extra frame on top of
 * its stack. */
typedef void frame_visitor(void *context, const char *name, const struct span *span);
void flame_chart(const struct profile *profile, const GArray *spans, frame_visitor *visit,
                 void *context);
