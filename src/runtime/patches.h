/* patches: applies what the recorder has planned. */
#pragma once

#include "channel/protocol.h"

#include <stdbool.h>

/* These return an address or 0, or else minus an error number. */
int64_t patches_reserve(const struct order *order);
/* Reads the rest of the order from the socket. It changes everything or nothing. */
int64_t patches_apply(int socket, const struct patch_order *order);
void patches_release(uint64_t area, uint64_t size_bytes);

struct original {
    uint64_t pc;
    int sp_adjust_bytes;
};

/* What pc stands for, if it lies in copied code. */
bool patches_find_original(uint64_t pc, struct original *original);
