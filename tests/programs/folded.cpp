// Two methods with identical code, and a class whose constructor and destructor have two symbols.
#include <cstdio>

struct Account {
    int balance;
    __attribute__((noinline)) explicit Account(int opening);
    __attribute__((noinline)) ~Account();
};

Account::Account(int opening) : balance(opening)
{
    std::puts("opened");
}

Account::~Account()
{
    std::puts("closed");
}

namespace
{
struct Rates {
    int base;
    __attribute__((noinline)) int interest(int days) const
    {
        return base * days / 365;
    }
    __attribute__((noinline)) int penalty(int days) const
    {
        return base * days / 365;
    }
};
} // namespace

int main(int argc, char **)
{
    const Account account(argc);
    const Rates rates{ account.balance };
    return argc > 5 ? rates.interest(argc + 7) : rates.penalty(argc);
}
