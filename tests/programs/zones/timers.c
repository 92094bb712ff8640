/* Prints what the timers read around sleeps, in the common part of C and C++. */
#include <tare.h>

#include <stdio.h>

#ifdef _WIN32
#include <windows.h>
#define NAP(ms) Sleep(ms)
#else
#include <poll.h>
#define NAP(ms) poll(NULL, 0, ms)
#endif

int main(void)
{
    static struct tare_timer all, part, cpu;
    tare_timer_resume(&all);
    tare_timer_start(&part);
    NAP(30);
    tare_timer_start(&part);
    tare_timer_start_cpu(&cpu);
    NAP(20);
    tare_timer_stop(&part);
    printf("first %.9f\n", tare_timer_s(&part));
    NAP(100);
    tare_timer_stop(&part);
    printf("stopped %.9f\n", tare_timer_s(&part));
    tare_timer_resume(&part);
    NAP(20);
    tare_timer_resume(&part);
    printf("resumed_ms %.6f\n", tare_timer_ms(&part));
    printf("cpu %.9f\n", tare_timer_s(&cpu));
    printf("all %.9f\n", tare_timer_s(&all));
    return 0;
}
