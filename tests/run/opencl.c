/* OpenCL from end to end, on whatever device there is: PoCL runs it on the CPU. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>
#include <string.h>

static struct scratch *scratch;

static bool skipped_without_device(void)
{
    g_autoptr(Outcome) found = scratch_try(scratch, "ls /etc/OpenCL/vendors/*.icd");
    if (!TARE_OPENCL || found->status != 0) {
        g_test_skip(TARE_OPENCL ? "there is no OpenCL driver" : "this build lacks OpenCL");
        return true;
    }
    scratch_run(scratch, "[ -e user ] || gcc -O2 -g -pthread \"$TESTS/programs/opencl-user.c\" "
                         "-o user -lOpenCL");
    return false;
}

static void test_work(void)
{
    if (skipped_without_device())
        return;
    scratch_run(scratch, "./user work >alone 2>err && \"$TARE\" run -q --timeline -o p.tare ./user "
                         "work >under 2>out && cmp alone under");
    g_autoptr(json_t) report = report_read(scratch, "p.tare");
    assert_prints(scratch,
                  "\"$TARE\" report --format json p.tare | jq -c '.gpu | sort_by(.name)[] | "
                  "[.name, .kind, .calls, .bytes, .grid, .block, .launched_from]'",
                  "[\"device to host\",\"copy\",1,4096,null,null,[\"work\"]]\n"
                  "[\"fill\",\"fill\",1,4096,null,null,[\"work\"]]\n"
                  "[\"host to device\",\"copy\",1,400,null,null,[\"work\"]]\n"
                  "[\"quick\",\"kernel\",100,null,\"8x2\",\"32x2\",[\"launch\"]]\n"
                  "[\"slow\",\"kernel\",10,null,\"8x2\",\"32x2\",[\"measure\"]]\n");
    double slow_s = program_figure(scratch, "slow");
    g_assert_cmpfloat_with_epsilon(report_sum(report, "gpu", "slow", "total"), slow_s, 1e-7);
    g_assert_cmpfloat(report_sum(report, "gpu_host", "clWaitForEvents", "calls"), ==, 10);
    g_assert_cmpfloat(report_sum(report, "gpu_devices", "*", "busy"), >=, 0.99 * slow_s);
    assert_prints(
        scratch,
        "sqlite3 p.tare \"SELECT sum(samples) FROM stacks WHERE measure = 'gpu' AND stack "
        "GLOB '*main;work;by_right;launch*quick'; SELECT count(*) FROM notes WHERE topic "
        "GLOB 'gpu*'; SELECT count(*) FROM wait_times WHERE kind = 'gpu' AND function = "
        "'measure'\"",
        "25\n0\n1\n");

    /* Each arrow leaves a call, and arrives at the start of some work on one of two streams. */
    assert_prints(
        scratch,
        "\"$TARE\" export p.tare --to perfetto -o - | jq -c '.traceEvents | "
        "(map(select(.ph == \"X\" or .ph == \"b\") | { key: \"\\(.tid) \\(.ts)\", value: "
        ".cat }) | from_entries) as $slices | (map(select(.ph == \"s\" or .ph == \"f\") | "
        "$slices[\"\\(.tid) \\(.ts)\"] | select(. == \"kernel\" or . == null)) | "
        "[length, unique]), (map(select(.cat == \"kernel\").tid) | unique | length)'",
        "[110,[\"kernel\"]]\n2\n");
}

static void test_many_launches(void)
{
    if (skipped_without_device())
        return;
    g_autoptr(json_t) report = report_run(scratch, "--time launch ./user launches");
    g_assert_cmpfloat(report_sum(report, "gpu", "quick", "calls"), ==, 50000);
    g_autoptr(json_t) without = report_run(scratch, "--no-gpu ./user abandon");
    g_assert_cmpuint(json_array_size(json_object_get(without, "gpu")), ==, 0);
}

static void test_unfinished_work(void)
{
    if (skipped_without_device())
        return;
    g_autoptr(Outcome) ran = scratch_try(scratch, "\"$TARE\" run -o p.tare ./user abandon");
    g_assert_nonnull(strstr(ran->err, "1 launches by user have no record"));
    g_autoptr(json_t) report = report_read(scratch, "p.tare");
    g_assert_cmpfloat(report_sum(report, "gpu", "quick", "calls"), ==, 1);
}

static void test_rasteriser(void)
{
    if (skipped_without_device())
        return;
    scratch_run(scratch, "make -f \"$TESTS/../examples/raster/Makefile\" raster-cpu raster-opencl");
    g_autoptr(json_t) report = report_run(scratch, "./raster-opencl -n 25 -o gpu.png");
    g_assert_cmpfloat(report_sum(report, "gpu", "rasterise", "calls"), ==, 25);
    g_assert_cmpfloat(report_sum(report, "gpu", "device to host", "bytes"), ==, 16e6);
    scratch_run(scratch, "./raster-cpu -n 25 -o cpu.png && cmp cpu.png gpu.png");
    scratch_run(scratch,
                "printf 'v 0 0 0\\r\\nv 1 0 0\\r\\nv 1 1 0\\r\\nv 0 1 0\\r\\nf 1/1 2 3 -1' "
                ">square.obj && ./raster-cpu square.obj && ! cmp -s raster.png cpu.png");
    assert_prints(scratch, "echo 'f 1 2 3' >bad.obj; ./raster-cpu bad.obj 2>&1 | grep -c 'line 1'",
                  "1\n");
    scratch_run(scratch, "bunny=/usr/share/glmark2/models/bunny.obj; [ ! -e $bunny ] || { "
                         "./raster-cpu $bunny && ./raster-opencl -o gpu.png $bunny && "
                         "cmp raster.png gpu.png; }");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch = scratch_new();
    g_setenv("POCL_CACHE_DIR", scratch->dir, true);
    g_test_add_func("/opencl/work", test_work);
    g_test_add_func("/opencl/many-launches", test_many_launches);
    g_test_add_func("/opencl/unfinished", test_unfinished_work);
    g_test_add_func("/opencl/rasteriser", test_rasteriser);
    int status = g_test_run();
    scratch_free(scratch);
    return status;
}
