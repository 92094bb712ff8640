#include "cli/pages.h"

#include "base/fail.h"
#include "page/document.h"

#include <sys/stat.h>

static bool is_named_like_a_page(const char *path)
{
    return g_str_has_suffix(path, ".html") || g_str_has_suffix(path, ".htm");
}

bool pages_open(struct atomic_file *output, const char *path, bool is_chosen, GError **err)
{
    if (g_str_equal(path, "-")) {
        *output = (struct atomic_file){ stdout, .path = "the standard output" };
        return true;
    }
    if (!*path || g_str_has_suffix(path, ".tare"))
        return fail(err, "'%s' cannot be the name of a page; choose one such as prog.html", path);
    struct stat status;
    bool has_content = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    if (has_content && !(is_chosen && is_named_like_a_page(path)) && !document_is_at(path))
        return fail(err,
                    "%s exists and is not a page that tare wrote, so it was not replaced; choose "
                    "another name",
                    path);
    return atomic_file_open(output, path, err);
}
