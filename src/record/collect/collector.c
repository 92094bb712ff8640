#include "record/collect/collector.h"

#define AS_ADDRESS(name) &name##_collector,
const struct collector *const collectors[COLLECTOR_COUNT] = { COLLECTORS(AS_ADDRESS) };
