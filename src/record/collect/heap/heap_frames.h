/* heap_frames: makes the stack of a block end in the function that asked for it. */
#pragma once

#include <glib.h>

/* Drops the innermost unwind_frames that are of the runtime, or of C++'s operator new. */
void heap_frames_trim(GArray *frames);
