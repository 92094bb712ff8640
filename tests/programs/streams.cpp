// Makes system calls from inside templates of the C++ library, which are compiled into the program.
#include <fstream>
#include <vector>

__attribute__((noinline)) void write_lines(std::ofstream &out)
{
    for (int i = 0; i < 500; i++)
        out << "line" << std::endl;
}

// A block this large has a mapping of its own.
__attribute__((noinline)) bool make_table()
{
    std::vector<char> table;
    table.reserve(64 << 20);
    asm volatile("" : : "r"(table.data()));
    return table.empty();
}

int main()
{
    std::ofstream out("/dev/null");
    write_lines(out);
    for (int i = 0; i < 30; i++)
        make_table();
}
