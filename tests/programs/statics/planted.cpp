// Static state as C++ has it. The comments are as in planted.c.
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <sstream>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

class Config
{
  public:
    static Config &instance();
    std::string folder;
    int level = 0;
    static int users;
    static const int limits[2];
};

int Config::users;                      //= Config::users mutable join()
const int Config::limits[2] = { 1, 2 }; //= Config::limits constant

APART Config &Config::instance()
{
    static Config config; //= Config::instance()::config mutable *
    return config;
}

template <typename T> struct Pool {
    static T spare; //= Pool<long>::spare mutable keep(long)
};
template <typename T> T Pool<T>::spare; // NOLINT(cert-err58-cpp)

namespace shop
{
int stock;                   //= shop::stock mutable shop::sell()
static std::mutex mutex;     //= shop::mutex lock
long takings;                //= shop::takings mutable shop::pay(long)#
std::atomic<long> customers; //= shop::customers atomic shop::enter()!
std::vector<int> orders;     //= shop::orders mutable shop::order(int)
std::map<int, int> prices;   //= shop::prices mutable shop::price(int)

APART void price(int item)
{
    prices[item] = 1;
}

APART void sell()
{
    stock--;
}

APART void pay(long amount)
{
    std::lock_guard<std::mutex> guard(mutex);
    takings += amount;
}

static std::shared_mutex ledger; //= shop::ledger lock
long moved;                      //= shop::moved mutable shop::move()#
long after_move;                 //= shop::after_move mutable shop::move()
long looks;                      //= shop::looks mutable shop::look()

APART void move()
{
    {
        std::scoped_lock both(mutex, ledger);
        moved++;
    }
    after_move++;
}

APART void look()
{
    std::shared_lock reading(ledger);
    looks++;
}

APART void enter()
{
    customers++;
}

APART void order(int item)
{
    orders.push_back(item);
}
} // namespace shop

namespace
{
int secret; //= (anonymous namespace)::secret mutable tell(int)
}

// NOLINTBEGIN(cert-err58-cpp)
extern const std::string title = "title"; //= title constant
extern Config *const spare = new Config;  //= spare reference
std::string banner = "banner";            //= banner mutable
std::ostringstream diary;                 //= diary mutable *
// NOLINTEND(cert-err58-cpp)
thread_local int nesting;            //= nesting thread-local nest()
template <typename T> T shared_flag; //= shared_flag<int> mutable raise_flag()

APART void join()
{
    Config::users++;
}

APART void set_folder(const char *path)
{
    Config::instance().folder = path;
}

APART void set_level(int level)
{
    Config::instance().level = level;
}

APART int get_level()
{
    return Config::instance().level;
}

APART void keep(long value)
{
    Pool<long>::spare = value;
}

APART int tell(int value)
{
    return secret += value;
}

APART void say(int number)
{
    diary << "number " << number;
}

APART void nest()
{
    nesting++;
}

APART void raise_flag()
{
    shared_flag<int> = 1;
}

APART long started()
{
    static long when = time(nullptr); //= started()::when mutable started()^
    return when;
}

APART Config *lazy()
{
    static Config *made; //= lazy()::made mutable lazy()
    if (!made)
        made = new Config;
    return made;
}
