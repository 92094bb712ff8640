/* metrics_note: a report shows one metric, so this note tells the user of a foreign file's others.
 */
#pragma once

#include "profile/profile.h"

/* Replaces the profile's notes of the topic "other-metrics" with one that lists each metric and its
 * total in the mean run. Does nothing to a profile that tare recorded, or that has one metric. */
void metrics_note_update(struct profile *profile);
