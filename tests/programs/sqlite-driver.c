/* A call-dense SQLite workload that makes the same calls on every run.
 * Usage: sqlite-driver SCALE */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static const char script[] =
    "CREATE TABLE item(id INTEGER PRIMARY KEY, name TEXT, shelf INTEGER, price REAL);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)"
    "  INSERT INTO item SELECT i, printf('item %d', i * 7919 % 1009), i % 37, i / 8.0 FROM n;"
    "CREATE INDEX by_name ON item(name);"
    "UPDATE item SET price = price * 2 WHERE name LIKE '%7%';"
    "DELETE FROM item WHERE id % 11 = 0;"
    "SELECT count(*) FROM item a JOIN item b USING (name) WHERE a.shelf < b.shelf;"
    "SELECT sum(price) FROM item GROUP BY shelf ORDER BY 1 DESC;"
    "DROP TABLE item;";

static int add_row(void *sum, int columns, char **values, char **names)
{
    (void)columns, (void)names;
    *(double *)sum += strtod(values[0], NULL);
    return 0;
}

int main(int argc, char **argv)
{
    sqlite3 *db;
    double sum = 0;
    int result = sqlite3_open(":memory:", &db);
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 1; left > 0 && !result; left--)
        result = sqlite3_exec(db, script, add_row, &sum, NULL);
    printf("%.2f: %s\n", sum, sqlite3_errmsg(db));
    sqlite3_close(db);
    return result;
}
