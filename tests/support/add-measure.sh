# shellcheck shell=sh
# Usage: add_measure FILE NAME UNIT FUNCTION AMOUNT
# Adds a measure as a user might, with only a name and a unit. Each thread that ran FUNCTION gets
# AMOUNT of it there.
add_measure() {
    sqlite3 "$1" "
        INSERT INTO measures (id, name, unit) SELECT count(*), '$2', '$3' FROM measures;
        INSERT INTO costs (id, thread, node, measure, value)
        SELECT (SELECT count(*) FROM costs) + row_number() OVER () - 1, thread, min(node),
            (SELECT max(id) FROM measures), $5
        FROM costs JOIN nodes n ON n.id = node JOIN functions f ON f.id = function
        WHERE name = '$4' GROUP BY thread"
}
