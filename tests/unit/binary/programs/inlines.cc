#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace space
{
namespace
{
struct Box {
    __attribute__((always_inline)) int open(int value) const
    {
        return std::printf("%d\n", value) + 1;
    }
};
} // namespace
} // namespace space

int main(int argc, char **argv)
{
    std::vector<std::string> words(argv, argv + argc);
    std::sort(words.begin(), words.end(), [](auto &a, auto &b) { return a.size() < b.size(); });
    std::map<std::string, int> counts;
    for (auto &word : words)
        counts[word]++;
    return space::Box().open(static_cast<int>(counts.size()));
}
