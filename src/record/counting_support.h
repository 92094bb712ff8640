/* counting_support: tells whether calls can be counted with this build and this kernel. */
#pragma once

/* Returns a clause that says why no call can be counted, or NULL if calls can be. */
const char *counting_why_unsupported(void);
