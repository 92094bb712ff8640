/* sql: what saving and loading share in their use of SQLite. */
#pragma once

#include "base/exhaustion.h"

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* SQLite only ever works on memory. So no file is locked, which shared file systems do badly, no
 * journal is left beside it, and no file name has a special meaning. */
static inline sqlite3 *sql_open(void)
{
    sqlite3 *db = NULL;
    if (sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
        exhaustion_give_up();
    return db;
}

/* Returns NULL on failure, with the cause in sqlite3_errmsg(). */
static inline sqlite3_stmt *sql_prepare(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    return statement;
}

static inline bool sql_execute(sqlite3 *db, const char *sql)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK;
}
