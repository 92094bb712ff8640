/* Texts that are easily misread. Each gives the right figures, a note, or the line at fault. */
#include "support/program.h"

#include <string.h>

/* The input is a line of sh in the fixtures' folder. */
struct edge {
    const char *input, *options;
    const char *query; /* For jq, on the report; NULL if the text must be refused. */
    const char *expected;
};

#define TOP "[.unit, (.functions[0] | .name, (.self * 1000 | round)), (.threads | length)]"
#define SELVES "[.functions[] | select(.self > 0) | [.name, .self]]"
#define CALLS "[.functions[] | [.name, .calls]]"
#define NOTES "[.health.notes[].topic | select(test(\"^gprof|^rounded|overhead\") | not)]"
#define REFUSED NULL, NULL
#define LINES_TOP "[\"s\",\"spend\",120,1]"

static const struct edge perf[] = {
    { "cat fields.perf", "--view lines", "[.lines[] | select(.self > 0) | .file]",
      "[\"cycle.c\"]" },
    { "cat fields.perf", "", "[.health.notes, (.threads | length)]", "[[],1]" },
    /* Fields that -F takes away or adds. */
    { "sed 's/ *20000000 cpu-clock:u://' stacks.perf", "", TOP, "[\"samples\",\"spend\",6000,1]" },
    { "sed 's/cpu-clock:u://' lines.perf", "", NOTES, "[\"no-event\",\"no-stacks\"]" },
    { "sed 's/ (.*//' stacks.perf", "", TOP, LINES_TOP },
    { "sed 's/ (.*//' lines.perf", "", TOP, LINES_TOP },
    { "sed 's/ 22669//' stacks.perf", "", TOP, LINES_TOP },
    { "sed 's/cycle 22669/22669/' lines.perf", "", TOP, LINES_TOP },
    { "sed 's/ 4849[.0-9]*://' lines.perf", "", TOP, LINES_TOP },
    { "sed 's/ 22669  4849[.0-9]*://' stacks.perf", "", TOP, LINES_TOP },
    { "sed 's/22669/& [001] U /' lines.perf", "", TOP, LINES_TOP },
    { "sed 's/$/ insn: 7c c0/' lines.perf", "", TOP, LINES_TOP },
    { "sed 's/:u: /& 7ffd10 [unknown] ([stack])/' lines.perf", "", TOP, LINES_TOP },
    { "sed 's/:u: /& 7ffd10 [unknown] ([stack])/' stacks.perf", "", TOP, LINES_TOP },
    { "sed 's/:u: /& 0/' lines.perf", "", TOP, LINES_TOP },
    { "sed 's/ 4849.*:u://' lines.perf", REFUSED,
      "line 1, read as perf script: this sample has neither" },
    { "sed -n 's/+0x.*//p' stacks.perf", REFUSED, "too few fields" },
    /* Commands that look like something else. */
    { "sed 's/^ *cycle/\\tdd/' lines.perf", "", TOP, LINES_TOP },
    { "sed 's/^cycle/#1 a: 2/' stacks.perf", "", "[.threads[].name]", "[\"#1 a: 2\"]" },
    { "sed '1s/clock:u:/cl/' stacks.perf", REFUSED,
      "line 1, read as perf script: it lacks the event" },
    { "sed 1d stacks.perf", REFUSED, "line 1, read as perf script" },
    { "sed '1s/4849.8/48x9.8/' lines.perf", REFUSED, "line 1, read as perf script" },
    { "sed '3s/ (.*//' stacks.perf", REFUSED, "line 3, read as perf script: it lacks the (dso)" },
    { "head -c -5 lines.perf", REFUSED, "line 6, read as perf script" },
    { "head -n 8 stacks.perf", REFUSED,
      "line 8, read as perf script: its last sample has no frame" },
    { "cat stacks.perf; echo cycle 226", REFUSED, "neither a sample nor a frame" },
    { "sed '1,2s/:u:/:k:/' lines.perf", "--metric cpu-clock:u", TOP, "[\"s\",\"spend\",80,1]" },
    { "sed '1,2s/:u:/:k:/' lines.perf", "",
      ".health.notes[] | select(.topic == \"other-metrics\").text | split(\": \")[1]",
      "cpu-clock:k (the default, 40.0 ms), cpu-clock:u (80.0 ms)." },
    { "for at in 1130 7130 1150; do echo \"p 1 1.000000: 1 cycles: $at f+0x10 (/p)\"; done", "",
      SELVES, "[[\"f\",2],[\"f\",1]]" },
    { "cat lines.perf", "--metric cpu-clock", TOP, LINES_TOP },
    { "sed '/ spend+/{h; s/spend.*/step (inlined)/; G}' stacks.perf", "", TOP, LINES_TOP },
    { "sed '/ spend+/{h; s/spend.*/step (inlined)/; G}' stacks.perf", "--inlines",
      ".functions[0] | [.name, .inlined, .module]", "[\"step\",true,\"/tmp/sample/cycle\"]" },
    { "sed '/ spend+/s/(.*/(inlined)/' stacks.perf", "",
      ".functions[0] | [.name, .inlined, .module]", "[\"spend\",false,null]" },
    { "cat stacks.perf; printf 'real\\t0m1.5s\\nuser\\t0m1.0s\\n'", "",
      "[.run.wall, .health.notes]", "[1.5,[]]" },
    { "cat stacks.perf stacks.perf", "", NOTES, "[\"several-runs\"]" },
    { "cat stacks.perf; echo After; sed s/4849/5000/ stacks.perf", "", NOTES,
      "[\"several-runs\"]" },
    { 0 },
};

static const struct edge folded[] = {
    { "printf '%s\\n' '$ fold x | head -n 100' 'me@box:~$ head -n 3' 'm;a 5'", "", SELVES,
      "[[\"a\",5]]" },
    { "printf '%s\\n' 'Run 2 of lab 3' 'm;a 5'", "", "[" SELVES "," NOTES "]",
      "[[[\"a\",5]],[\"title\"]]" },
    { "printf '%s\\n' 'Web Content 7' 'Web Content;Foo$ 5' 'Bar$ 2'", "", SELVES,
      "[[\"Web Content\",7],[\"Foo$\",5],[\"Bar$\",2]]" },
    { "printf '%s\\n' 'm;a 5' 'Run 2' 'm;a 5'", "", NOTES, "[\"doubtful-stack\"]" },
    { "printf '%s\\n' 'm;a 5' 'real 1.50'", "", "[" SELVES ", .run.wall]", "[[[\"a\",5]],1.5]" },
    { "printf '%s\\n' 'm;a 0,125' 'm;b 2,5'", "", SELVES, "[[\"b\",2.5],[\"a\",0.125]]" },
    { "printf '%s\\n' 'm;a 1,234' 'm;b 7'", REFUSED,
      "line 1, read as folded stacks: the comma in 1,234" },
    { "printf '%s\\n' 'm;a' 'm;b 7'", REFUSED, "line 1, read as folded stacks: a stack lacks" },
    { "printf '%s\\n' 'm;b 7' 'm;Foo$'", REFUSED, "line 2, read as folded stacks: a stack lacks" },
    { "printf '%s\\n' 'int main() {' 'for (i = 0; i < n; i++) // 3'", REFUSED, "is not a profile" },
    { 0 },
};

#define FLAT "head -n 8 gnu.gprof"
#define GRAPH "tail -n +9 gnu.gprof"

static const struct edge gprof[] = {
    { "cat gnu.gprof", "", NOTES, "[]" },
    { GRAPH, "", "[.health.samples, " NOTES "]", "[7,[]]" },
    { "cat bsd.gprof", "", "[.health.samples, " NOTES "]", "[7,[]]" },
    { GRAPH " | sed 12,15d", "", NOTES, "[\"partial-graph\"]" },
    { GRAPH " | head -n 19", "", NOTES, "[\"partial-graph\"]" },
    { "head -n 27 gnu.gprof", "", NOTES, "[\"partial-graph\"]" },
    { FLAT, "", "any(.health.notes[]; .text | test(\"cycles do not show\"))", "true" },
    { FLAT " | sed '6a ...'", "", "[" CALLS "," NOTES "]",
      "[[[\"spend\",1000],[\"even\",500],[\"odd\",500]],[\"gap\"]]" },
    { FLAT " | sed '6s/spend/spe\\nnd/'", REFUSED,
      "line 7, read as gprof: this is not a row, but the table continues at line 8" },
    { FLAT " | sed '8s/0.00/x.00/'", REFUSED, "line 8, read as gprof: this row is" },
    { FLAT " | sed '6s/1000/1,000/'", REFUSED, "line 6, read as gprof: this row is" },
    { "sed '23a Page 2' gnu.gprof", REFUSED, "line 24, read as gprof: this is not a row" },
    { FLAT "; echo 'And its graph'; " GRAPH, "--view callers", "[.callers[].calls] | add", "2000" },
    { "echo Before; " FLAT "; echo After; " GRAPH " | sed s/spend/waste/", REFUSED,
      "1: Before (line 6); 2: After" },
    { FLAT "; " GRAPH " | sed s/1000/900/", "--part 2", ".functions[0].calls", "900" },
    { 0 },
};

#define TABLE "head -n 9 layout.tau-table"
#define SHORT_TABLE TABLE " | sed 's/1,250/12/; s/1:02.500/624/; s/1:01.250/612/g'"

static const struct edge tau[] = {
    { "cat layout.tau-table", "", NOTES, "[]" },
    { "head -n 15 layout.tau-table", "", NOTES, "[\"partial\"]" },
    { SHORT_TABLE, "", NOTES, "[]" },
    { SHORT_TABLE " | sed 9d", "", NOTES, "[\"partial\"]" },
    { TABLE " | sed '8s/1000/2000/'", "", NOTES, "[\"partial\"]" },
    { TABLE " | sed '8a [...]'", "", "[" CALLS "," NOTES "]",
      "[[[\"spend\",1000],[\"main\",1]],[\"gap\"]]" },
    { TABLE " | sed '9s/98/x8/'", REFUSED, "line 9, read as TAU's pprof: this row is damaged" },
    { TABLE " | sed '8s/main/ma\\nin/'", REFUSED,
      "line 9, read as TAU's pprof: this is not a row" },
    { TABLE " | sed '8s/ 1 / 0.25 /; s/1000/999.75/'", "", "[" CALLS "," NOTES "]",
      "[[[\"spend\",1000],[\"main\",null]],[\"mean-calls\"]]" },
    { "sed 's/NODE 1/NODE 2/' layout.tau-table", "", NOTES, "[\"missing-threads\"]" },
    { "cat layout.tau layout.tau", "", "[.functions[0].calls, (.threads | length), " NOTES "]",
      "[2000,2,[\"tau-samples\",\"joined-files\"]]" },
    { "cat layout.tau; sed s/_TIME/_A/ layout.tau", "--metric A",
      "[(.functions[0] | .calls, .self), (.threads | length)]", "[1000,70000,1]" },
    { "printf '%s\\n' '3 templated_functions' '\"[SAMPLE] f [{a.c} {1}]\" 1 0 3000000 0 0' "
      "'\"[SAMPLE] f [{b.c} {1}]\" 1 0 2000000 0 0' '\"[SAMPLE] f [{b.c} {2}]\" 1 0 2000000 0 0' "
      "'0 aggregates'",
      "--metric sampled", SELVES, "[[\"f\",4],[\"f\",3]]" },
    { "cat layout.tau; tail -n 1 layout.tau", REFUSED,
      "line 13, read as TAU: this row comes after" },
    { "sed '6s/excl /excl x/' cycle.tau-dump", REFUSED, "line 6, read as TAU's pprof -d" },
    { "head -n 9 cycle.tau-dump", REFUSED, "line 4, read as TAU's pprof -d" },
    { 0 },
};

#define CACHEGRIND "printf '%s\\n' 'cmd: ./a' 'events: Ir' fl=a.c fn=f '1 30' fn=g '2 20'"
#define LINES "printf '%s\\n' "
#define PLACES "[.functions[] | [.name, .file, .self]]"
#define CALL "printf '%s\\n' 'events: Ir' fn=f cfn=g 'calls=0 2' '1 20' fn=g '2 20'"

static const struct edge callgrind[] = {
    { CACHEGRIND " 'summary: 50'", "", SELVES, "[[\"f\",30],[\"g\",20]]" },
    { CACHEGRIND, REFUSED, "line 7, read as callgrind: it ends here" },
    { CACHEGRIND " 'summary: 90'", REFUSED, "costs add up to 50" },
    /* Static functions of one name stay apart, and inlined lines stay in their function. */
    { LINES "'events: Ir' fl=a.c fn=f '2 1' fi=b.c '7 2' fl=b.c fn=f '2 9'", "", PLACES,
      "[[\"f\",\"b.c\",9],[\"f\",\"a.c\",3]]" },
    { LINES "'events: Ir' fl=a.c fn=f '2 1' fl=a.h fn=f '7 2'", "", PLACES, "[[\"f\",\"a.c\",3]]" },
    { LINES "'events: Ir' fl=a.c fn=f cfn=g 'calls=4 2' '1 20' fl=b.c fn=g '2 20'", "", CALLS,
      "[[\"g\",4],[\"f\",null]]" },
    { CACHEGRIND " fl=b.c fn=f '1 5' 'summary: 55'", "", "[" SELVES "," NOTES "]",
      "[[[\"f\",30],[\"g\",20],[\"f\",5]],[\"namesakes\"]]" },
    { LINES "'cmd: a' 'events: Ir' fl=a.rs fn=f '1 1' fl=b.rs fn=f '1 2' 'summary: 3'", "", SELVES,
      "[[\"f\",3]]" },
    { LINES "'cmd: a' 'events: Ir' fl=./arena.c fn=f '1 1' fl=./malloc.c fn=f '1 2' 'summary: 3'",
      "", SELVES, "[[\"f\",3]]" },
    /* Measures never add up, whatever their names. */
    { LINES "'events: wall_ns cpu_ns' fn=f '1 3000000000 2000000000'", "", "[" SELVES "," NOTES "]",
      "[[[\"f\",3]],[\"other-metrics\"]]" },
    { LINES "'events: cpu_ns cpu' fn=f '1 3000000000 7'", "--metric cpu-cpu", SELVES,
      "[[\"f\",7]]" },
    { CALL, "", "[.functions[] | [.name, .calls, .total]]", "[[\"g\",null,20],[\"f\",null,20]]" },
    { "printf '%s\\n' 'events: Ir' 'fn=(1) f' 'fn=(2) g' \"fn=(3) (2)'2'(1)\" '1 5'", "", CALLS,
      "[[\"g'2'f\",null]]" },
    { "printf '%s\\n' 'events: Ir' \"fn=(3) (2)'2\" '1 5'", REFUSED, "(2) has not been given" },
    { 0 },
};

static void test_edges(const void *edges)
{
    g_autoptr(Scratch) scratch = scratch_new();
    for (const struct edge *edge = edges; edge->input; edge++) {
        scratch_run(scratch, "(cd \"$TESTS/fixtures/foreign\" && %s) >in", edge->input);
        g_autoptr(Outcome) read =
            edge->query ? scratch_try(scratch, "\"$TARE\" report in --format json %s | jq -cj '%s'",
                                      edge->options, edge->query)
                        : scratch_try(scratch, "\"$TARE\" report in");
        if (edge->query ? !is_same_from_jq(read->out, edge->expected)
                        : read->status != 2 || !strstr(read->err, edge->expected)) {
            g_test_message("%s gave: %s%s", edge->input, read->out, read->err);
            g_test_fail();
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/foreign-edges/perf", perf, test_edges);
    g_test_add_data_func("/foreign-edges/folded", folded, test_edges);
    g_test_add_data_func("/foreign-edges/gprof", gprof, test_edges);
    g_test_add_data_func("/foreign-edges/tau", tau, test_edges);
    g_test_add_data_func("/foreign-edges/callgrind", callgrind, test_edges);
    return g_test_run();
}
