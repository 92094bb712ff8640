#pragma once

extern long racy_exported;

void outer_add(void);
void outer_add_unlocked(void); /* The caller must hold a lock. */
void outer_increment(long *number);
long *outer_slot(void);
void outer_enter(void);
void outer_leave(void);

void inner_add(void);
void inner_add_unlocked(void);
void plugin_add(void);
