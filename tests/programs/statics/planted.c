/* One of each kind of static state. A comment that begins with = is what tare should say of a
 * variable: its name, class, and writers. After a writer, & means that it only takes
 * the address, ^ start-up, # a lock and ! an atomic write. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline))

struct point {
    int x, y;
};

int total;                                         //= total mutable add_total
int never_written = 7;                             //= never_written mutable
static int hidden;                                 //= hidden mutable set_hidden
static long table[64];                             //= table mutable set_cell
static int before_ranks;                           //= before_ranks mutable set_before
static int ranks[16];                              //= ranks mutable set_rank
static char folder[256];                           //= folder mutable set_folder
static struct point origin;                        //= origin mutable move_origin
int by_case[4];                                    //= by_case mutable set_by_case
int lent;                                          //= lent mutable lend&
int pointed_to;                                    //= pointed_to mutable set_pointed_to
int *const fixed_pointer = &pointed_to;            //= fixed_pointer reference
const int primes[] = { 2, 3, 5, 7, 11 };           //= primes constant
const char *const words[] = { "one", "two" };      //= words constant
const char *greeting = "hello";                    //= greeting mutable set_greeting
void (*handler)(int);                              //= handler mutable set_handler
_Thread_local int depth;                           //= depth thread-local descend
static _Thread_local char scratch[32];             //= scratch thread-local set_scratch
atomic_int hits;                                   //= hits atomic hit!
long plain_hits;                                   //= plain_hits mutable hit!
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; //= mutex lock
int guarded;                                       //= guarded mutable add_guarded#
static int helped;                                 //= helped mutable help#
int after_unlock;                                  //= after_unlock mutable add_guarded
static atomic_bool spinner;                        //= spinner atomic *
int spun;                                          //= spun mutable spin#
int early;                                         //= early mutable set_early^
int once_only;                                     //= once_only mutable set_once^
static pthread_once_t once = PTHREAD_ONCE_INIT;    //= once lock
int inlined;                                       //= inlined mutable bump

void borrow(int *number);

APART void add_total(int amount)
{
    total += amount;
}

APART void set_hidden(int value)
{
    hidden = value;
}

APART void set_cell(int index)
{
    table[index] = 1234567;
}

APART void set_before(int value)
{
    before_ranks = value;
}

APART void set_rank(long place, int value)
{
    ranks[place - 1] = value;
}

APART void set_folder(const char *path)
{
    snprintf(folder, sizeof folder, "%s", path);
}

APART void move(struct point *point, int step)
{
    point->y += step;
}

APART void move_origin(int step)
{
    move(&origin, step);
}

APART void set_by_case(int which, int *cells)
{
    cells = which > 9 ? cells : by_case;
    switch (which) {
    case 0:
        puts("none");
        break;
    case 1:
        cells[1] = 1;
        break;
    case 2:
        putchar('2');
        break;
    case 3:
        fflush(NULL);
        break;
    case 4:
        perror("four");
        break;
    default:
        break;
    }
}

APART void lend(void)
{
    borrow(&lent);
}

APART void set_pointed_to(int value)
{
    *fixed_pointer = value;
}

APART void set_greeting(const char *text)
{
    greeting = text;
}

APART void set_handler(void (*function)(int))
{
    handler = function;
}

APART void descend(void)
{
    depth++;
}

APART void set_scratch(int index)
{
    scratch[index] = 'x';
}

APART void hit(void)
{
    hits++;
    __atomic_fetch_add(&plain_hits, 1, __ATOMIC_RELAXED);
}

static APART void help(void)
{
    helped++;
}

APART void add_guarded(void)
{
    pthread_mutex_lock(&mutex);
    guarded++;
    help();
    pthread_mutex_unlock(&mutex);
    after_unlock++;
}

static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER; //= rwlock lock
long by_reader;                                              //= by_reader mutable look_up
long by_writer;                                              //= by_writer mutable look_up#
long after_reader;                                           //= after_reader mutable look_up#
long won;                                                    //= won mutable attempt#
long lost;                                                   //= lost mutable attempt
long waited;                                                 //= waited mutable insist
long insisted;                                               //= insisted mutable insist#

APART void look_up(void)
{
    pthread_rwlock_rdlock(&rwlock);
    by_reader++;
    pthread_rwlock_unlock(&rwlock);
    pthread_rwlock_wrlock(&rwlock);
    by_writer++;
    pthread_rwlock_unlock(&rwlock);
    pthread_mutex_lock(&mutex);
    pthread_rwlock_rdlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
    after_reader++;
    pthread_mutex_unlock(&mutex);
}

APART void attempt(void)
{
    if (pthread_mutex_trylock(&mutex) != 0) {
        lost++;
        return;
    }
    won++;
    pthread_mutex_unlock(&mutex);
}

APART void insist(void)
{
    if (pthread_mutex_trylock(&mutex) == EBUSY) {
        waited++;
        pthread_mutex_lock(&mutex);
    }
    insisted++;
    pthread_mutex_unlock(&mutex);
}

APART void spin(void)
{
    while (atomic_exchange(&spinner, 1))
        continue;
    spun++;
    spinner = 0;
}

static APART void set_early(void)
{
    early = (int)time(NULL);
}

__attribute__((constructor)) static void construct(void)
{
    set_early();
}

static void set_once(void)
{
    once_only = 1;
}

APART void initialise(void)
{
    pthread_once(&once, set_once);
}

static inline __attribute__((always_inline)) void bump(void)
{
    inlined++;
}

APART int next_id(void)
{
    static int last; //= next_id::last mutable next_id
    bump();
    return ++last;
}

APART char *first_word(char *text)
{
    return strtok(text, " ");
}

APART int hour_of(time_t when)
{
    return localtime(&when)->tm_hour;
}

/* A reader is no writer, however it gets at the variable. */
APART long read_all(int index)
{
    printf("%s %s %d\n", folder, words[index], (int)strlen(folder));
    return total + never_written + hidden + table[index] + before_ranks + ranks[index] + origin.y +
           primes[index] + depth + scratch[index] + helped + by_case[index];
}
